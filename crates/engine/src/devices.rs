//! The devices that a caller can see, and managing and watching them.

use schemars::JsonSchema;
use serde::Serialize;
use tapwright_core::{DeviceId, DeviceKind, Fault, FaultCode, PersonId};
use tapwright_device::{Address, Image, Operation, Phone, PhoneState, Query};
use tapwright_screen::quoted;
use tapwright_store::{Device, DeviceChange, Person, Role};

use crate::call::Call;
use crate::{Caller, Engine, Error, Kinds};

const FIRST_PROFILE: &str = "browser-1";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DeviceState {
    Free,
    Held,
    Offline,
}

/// A phone or a browser profile.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Device")]
pub struct DeviceView {
    pub id: DeviceId,
    pub kind: DeviceKind,
    pub name: String,
    pub state: DeviceState,
    /// How a phone is driven, or why it is offline and what to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// Whether it has ever been leased.
    pub used: bool,
    /// Whether `run_script` works on it.
    pub scripts: bool,
    /// Whether it is deleted on release.
    pub temporary: bool,
    /// Who made the profile. Phones and `browser-1` are the organisation's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner_id: Option<PersonId>,
    /// Whether others than its owner may use it.
    pub shared: bool,
    /// If anyone is named, only they and admins may use it.
    pub reserved_for: Vec<PersonId>,
}

pub(crate) fn address(device: &Device) -> Address {
    device.hardware_id.clone().map_or_else(|| Address::Profile(device.id.clone()), Address::Phone)
}

pub(crate) fn no_such_device(id: &DeviceId) -> Fault {
    FaultCode::DeviceNotFound
        .because(format!("No device has the id {}. list_devices names them.", quoted(id.as_str())))
}

pub(crate) fn leased(profile: &Device) -> Fault {
    FaultCode::ProfileLeased.because(format!("Someone holds {}. Release it first.", profile.id))
}

/// "Pixel 8" gives `pixel-8`.
fn id_stem(phone: &Phone) -> DeviceId {
    let model = phone.model.to_lowercase();
    let words: Vec<_> =
        model.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).take(4).collect();
    if words.is_empty() { phone.kind.to_string() } else { words.join("-") }.into()
}

impl Engine {
    /// Oldest first.
    pub async fn devices(&self, caller: &Caller) -> Result<Vec<DeviceView>, Fault> {
        Ok(self.devices_of(caller, caller.kinds).await?.into_iter().map(|(_, view)| view).collect())
    }

    pub async fn device(&self, caller: &Caller, id: &DeviceId) -> Result<DeviceView, Fault> {
        self.devices(caller).await?.into_iter().find(|view| view.id == *id).ok_or_else(|| no_such_device(id))
    }

    /// Why phones may be missing from the list, each with its remedy.
    pub async fn phone_problems(&self, caller: &Caller) -> Vec<String> {
        if self.sees_phones(caller, caller.kinds) { self.machine.phone_problems().await } else { Vec::new() }
    }

    /// Renames, shares or reserves a device. Whoever thereby loses it loses their lease too.
    pub async fn change_device(
        &self,
        caller: &Caller,
        id: &DeviceId,
        mut change: DeviceChange,
    ) -> Result<DeviceView, Error> {
        caller.check_may_change()?;
        let (device, person) = (self.find_device(caller, id).await?, caller.person());
        if change.shared.is_some() && device.owner_id.as_ref() != Some(&person.id) {
            return Err(Error::Forbidden("only the person who made a profile can share it"));
        }
        if change.reserved_for.is_some() && (person.role < Role::Admin || device.owner_id.is_some()) {
            return Err(Error::Forbidden(
                "only an admin can reserve a device, and only one that is the organisation's",
            ));
        }
        for named in change.reserved_for.iter().flatten() {
            self.store
                .person(named)
                .await?
                .filter(|it| it.org_id == person.org_id)
                .ok_or(Error::NotFound("person"))?;
        }
        change.name = change.name.map(|name| name.trim().into());
        self.store.change_device(&device.id, change).await?;
        self.end_leases_without_right().await?;
        Ok(self.device(caller, &device.id).await?)
    }

    /// After a person's removal, ends their leases and erases what was theirs alone. Profiles that
    /// they shared pass to `heir`.
    pub async fn clear_up_after_person(&self, removed: &Person, heir: &Person) -> Result<(), Error> {
        self.end_copilot_work_of(&removed.id).await?;
        self.end_leases_without_right().await?;
        for profile in
            self.store.devices(removed).await?.iter().filter(|it| it.owner_id.as_ref() == Some(&removed.id))
        {
            match profile.shared {
                true => self.store.give_profile(&profile.id, &heir.id).await?,
                false => self.delete_profile(profile).await?,
            }
        }
        self.delete_artifacts_of(removed).await
    }

    /// The device's screen for a person to watch. It is not stored, and disturbs no holder.
    pub async fn watch(&self, caller: &Caller, id: &DeviceId) -> Result<Image, Fault> {
        let device = Some(self.find_device(caller, id).await?);
        let call = Call {
            engine: self.clone(),
            caller: caller.clone(),
            device,
            lease: None,
            receipt: None,
            expect: None,
        };
        let seen = call
            .send(Operation::Query { query: Query::Screenshot { of: None, full_page: false }, offset: 0 })
            .await?;
        seen.image.ok_or_else(|| {
            seen.fault.unwrap_or_else(|| FaultCode::ToolFailed.because("The device gave no picture."))
        })
    }

    fn sees_phones(&self, caller: &Caller, kinds: Kinds) -> bool {
        kinds.overlaps(Kinds::Phone)
            && caller.kinds.overlaps(Kinds::Phone)
            && caller.person().org_id == self.home
    }

    pub(crate) async fn devices_of(
        &self,
        caller: &Caller,
        kinds: Kinds,
    ) -> Result<Vec<(Device, DeviceView)>, Fault> {
        let phones = if self.sees_phones(caller, kinds) { self.machine.phones().await } else { Vec::new() };
        let (mut devices, leases) =
            tokio::try_join!(self.store.devices(caller.person()), self.store.open_leases())?;
        let is = |device: &Device, phone: &Phone| device.hardware_id.as_ref() == Some(&phone.hardware_id);
        let new: Vec<_> =
            phones.iter().filter(|phone| !devices.iter().any(|device| is(device, phone))).collect();
        if !new.is_empty() {
            let add = |phone: &Phone| {
                let (kind, hardware_id) = (phone.kind, Some(phone.hardware_id.clone()));
                self.store.add_phone(Device {
                    kind,
                    hardware_id,
                    ..self.shared_device(id_stem(phone), &phone.model)
                })
            };
            futures_util::future::try_join_all(new.into_iter().map(add)).await?;
            devices = self.store.devices(caller.person()).await?;
        }
        let view = |device: Device| {
            let held = leases.iter().any(|lease| lease.device_id == device.id && lease.holds_at(self.now()));
            let (online, detail) =
                match phones.iter().find(|phone| is(&device, phone)).map(|phone| &phone.state) {
                    Some(PhoneState::Ready { path }) => (true, Some(path.clone())),
                    Some(PhoneState::Unusable { remedy }) => (false, Some(remedy.clone())),
                    None if device.kind.is_phone() => {
                        (false, Some("It is not attached. Plug it in or connect it again.".into()))
                    }
                    None => (true, None),
                };
            let state = match (online, held) {
                (false, _) => DeviceState::Offline,
                (true, true) => DeviceState::Held,
                (true, false) => DeviceState::Free,
            };
            let Device { id, kind, name, scripts, temporary, owner_id, shared, reserved_for, .. } =
                device.clone();
            let used = device.fence > 0;
            (
                device,
                DeviceView {
                    id,
                    kind,
                    name,
                    state,
                    detail,
                    used,
                    scripts,
                    temporary,
                    owner_id,
                    shared,
                    reserved_for,
                },
            )
        };
        Ok(devices
            .into_iter()
            .filter(|it| kinds.includes(it.kind) && caller.kinds.includes(it.kind))
            .map(view)
            .collect())
    }

    pub(crate) async fn find_device(&self, caller: &Caller, id: &DeviceId) -> Result<Device, Fault> {
        let plain = DeviceId::from(id.as_str().trim().to_lowercase());
        let mut found = self.store.device(&plain).await?;
        if found.is_none() && self.sees_phones(caller, Kinds::Phone) {
            // A phone gets its row when it is first listed.
            found = self
                .devices_of(caller, Kinds::Phone)
                .await?
                .into_iter()
                .map(|(it, _)| it)
                .find(|it| it.id == plain);
        }
        let usable =
            |device: &Device| device.is_visible_to(caller.person()) && caller.kinds.includes(device.kind);
        found.filter(usable).ok_or_else(|| no_such_device(id))
    }

    fn shared_device(&self, id: DeviceId, name: &str) -> Device {
        Device {
            id,
            org_id: self.home.clone(),
            kind: DeviceKind::Browser,
            name: name.into(),
            hardware_id: None,
            owner_id: None,
            shared: true,
            reserved_for: Vec::new(),
            scripts: false,
            temporary: false,
            fence: 0,
            created_at: self.now(),
        }
    }

    pub(crate) async fn add_first_profile(&self) -> tapwright_store::Result<()> {
        self.store.add_profile(self.shared_device(FIRST_PROFILE.into(), "Browser")).await
    }

    pub(crate) async fn add_profile(
        &self,
        caller: &Caller,
        name: &str,
        scripts: bool,
        temporary: bool,
    ) -> Result<Device, Fault> {
        let (org_id, owner_id) = (caller.person().org_id.clone(), Some(caller.person().id.clone()));
        let profile = Device {
            org_id,
            owner_id,
            shared: false,
            scripts,
            temporary,
            ..self.shared_device(DeviceId::generate(), name.trim())
        };
        self.store.add_profile(profile.clone()).await?;
        Ok(profile)
    }

    /// The row goes first, so that nobody can lease a profile whose data is being erased.
    pub(crate) async fn delete_profile(&self, profile: &Device) -> Result<(), Fault> {
        if !self.store.remove_device(profile.id.clone(), self.now()).await? {
            return Err(leased(profile));
        }
        self.leases_changed.send_replace(());
        let half_done = |fault| {
            FaultCode::PartialEffect.because(format!("The profile is gone, but its files are not: {fault}"))
        };
        self.machine.delete_profile(&profile.id).await.map_err(half_done)
    }

    /// Deletes the temporary profiles whose leases ended as the last server died.
    pub(crate) async fn delete_abandoned_profiles(&self) -> Result<(), Fault> {
        for profile in self.store.temporary_profiles().await? {
            if self.store.open_lease_on(&profile.id).await?.is_none() {
                self.delete_profile(&profile).await?;
            }
        }
        Ok(())
    }
}
