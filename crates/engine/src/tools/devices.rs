//! Finding, leasing and making devices.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tapwright_core::{DeviceId, DeviceKind, Effect, Fault, FaultCode};
use tapwright_screen::Notice;
use tapwright_store::{Device, Lease};

use super::NoArguments;
use crate::arguments::Accepted;
use crate::call::Call;
use crate::devices::leased;
use crate::tool::{Needs, work};
use crate::{Addressing, DeviceState, DeviceView, Kinds, Tier, Tool, ToolResult};

pub(super) fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "list_devices",
            Tier::Look,
            Needs::Nothing,
            "List the phones and browser profiles, and whether each is free.",
            list,
        ),
        Tool::checked(
            "acquire_device",
            Tier::Hold,
            Needs::Nothing,
            "Lease a device, by deviceId or by kind, and get its first snapshot. With url or app, open that too. \
             When no browser is free, kind makes a temporary one.",
            |wanted: Acquire| wanted.opening().map(|opening| work(|call| acquire(call, wanted, opening))),
        ),
        Tool::new(
            "release_device",
            Tier::Hold,
            Needs::Lease,
            "End your lease so that others can use the device.",
            release,
        ),
        Tool::new(
            "create_profile",
            Tier::Act,
            Needs::Nothing,
            "Make a private browser profile that keeps its own logins. Answers with its deviceId.",
            create_profile,
        )
        .only_for(Kinds::Browser),
        Tool::new(
            "delete_profile",
            Tier::Dangerous,
            Needs::Nothing,
            "Delete a browser profile with its logins, for good.",
            delete_profile,
        )
        .only_for(Kinds::Browser),
    ]
}

async fn list(call: Call, _: NoArguments) -> Result<ToolResult, Fault> {
    let line = |view: DeviceView| {
        let mut line =
            json!({"deviceId": view.id, "kind": view.kind, "name": view.name, "state": view.state});
        let set = |flag: bool| flag.then_some(Value::Bool(true));
        let extras = [
            ("detail", view.detail.map(Value::from)),
            ("scripts", set(view.scripts)),
            ("temporary", set(view.temporary)),
        ];
        extras
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .for_each(|(name, value)| line[name] = value);
        line
    };
    let lines: Vec<Value> = call.engine.devices(&call.caller).await?.into_iter().map(line).collect();
    let mut result = ToolResult::listing(&lines, "no devices");
    for problem in call.engine.phone_problems(&call.caller).await {
        result.observation += &format!("{}\n", Notice::new("phones", &problem));
    }
    Ok(result)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Acquire {
    device_id: Option<DeviceId>,
    kind: Option<DeviceKind>,
    url: Option<String>,
    app: Option<String>,
    /// How long the lease lasts unused
    #[schemars(range(min = 1))]
    ttl_ms: Option<u64>,
    /// A new browser profile, deleted on release
    #[serde(default)]
    temporary: bool,
    /// A browser on which run_script works
    #[serde(default)]
    scripts: bool,
}

impl Acquire {
    /// The call that opens what was asked for.
    fn opening(&self) -> Result<Option<Accepted>, String> {
        if self.temporary && self.device_id.is_some() {
            return Err("temporary makes a new profile, so it cannot go with deviceId".into());
        }
        if (self.temporary || self.scripts)
            && (self.app.is_some() || self.kind.is_some_and(DeviceKind::is_phone))
        {
            return Err("temporary and scripts are only for browsers".into());
        }
        let (tool, arguments) = match (&self.url, &self.app) {
            (None, None) => return Ok(None),
            (Some(url), None) => ("open_page", json!({"url": url})),
            (None, Some(app)) => ("open_app", json!({"app": app})),
            (Some(_), Some(_)) => return Err("give url or app, not both".into()),
        };
        let tool = Tool::named(tool).expect("both tools exist");
        tool.accept(Addressing::Step, arguments).map(Some).map_err(|bad| bad.message)
    }
}

async fn acquire(mut call: Call, wanted: Acquire, opening: Option<Accepted>) -> Result<ToolResult, Fault> {
    let most = call.engine.limits().max_lease_ttl_ms;
    if wanted.ttl_ms.is_some_and(|ttl| ttl > most) {
        return Err(
            FaultCode::ToolFailed.because(format!("ttlMs can be at most {most}. Using a lease renews it."))
        );
    }
    let (device, lease) = match &wanted.device_id {
        Some(id) => lease_named(&call, id, &wanted).await?,
        None => lease_any(&call, &wanted).await?,
    };
    (call.device, call.lease) = (Some(device.clone()), Some(lease.clone()));
    let mut result = match opening {
        Some(opening) => call.step(opening, call.caller.budget).await,
        None => call.snapshot().await.unwrap_or_else(ToolResult::from),
    };
    // Its holder needs the lease to answer a dialog that an earlier one left open.
    if let Some(dialog) =
        result.fault.take_if(|fault| fault.code == FaultCode::DialogOpen && result.ids.is_empty())
    {
        result.announce(&Notice::new("dialog", &dialog.message));
    }
    let keeps_lease = result.fault.as_ref().is_none_or(|fault| fault.code == FaultCode::DialogOpen)
        || result.effect != Effect::None;
    if !keeps_lease {
        call.engine.end_lease(&lease.handle).await?;
        return Ok(result);
    }
    call.renew_lease(0).await.ok();
    if device.temporary {
        let why = if wanted.temporary {
            "This profile"
        } else {
            "No such browser was free, so this profile is new, and"
        };
        result.announce(&Notice::new("temporary", &format!("{why} is deleted on release.")));
        result.ids.insert("temporary".into(), true.into());
    }
    if call.caller.addressing() == Addressing::Handles {
        result = result.with("handle", &lease.handle);
    }
    Ok(result.with("deviceId", &device.id))
}

async fn lease_named(call: &Call, id: &DeviceId, wanted: &Acquire) -> Result<(Device, Lease), Fault> {
    let device = call.engine.find_device(&call.caller, id).await?;
    if wanted.kind.is_some_and(|kind| kind != device.kind) {
        return Err(FaultCode::Unsupported
            .because(format!("The kind of {id} is {}. Leave out kind or deviceId.", device.kind)));
    }
    if wanted.scripts && !device.scripts {
        return Err(no_scripts(&device));
    }
    let lease = call.engine.take_lease(&call.caller, &device, wanted.ttl_ms).await?;
    Ok((device, lease))
}

pub(super) fn no_scripts(device: &Device) -> Fault {
    FaultCode::Unsupported.because(format!(
        "{} does not allow scripts. Use acquire_device with kind \"browser\" and scripts: true, or create_profile with scripts: true.",
        device.id
    ))
}

async fn lease_any(call: &Call, wanted: &Acquire) -> Result<(Device, Lease), Fault> {
    let (engine, caller) = (&call.engine, &call.caller);
    let is_phone =
        wanted.kind.map_or(wanted.app.is_some() || caller.kinds == Kinds::Phone, DeviceKind::is_phone);
    let kinds = if is_phone { Kinds::Phone } else { Kinds::Browser };
    if !caller.kinds.overlaps(kinds) {
        return Err(
            FaultCode::Unsupported.because(format!("Tapwright runs with --tools {} here.", caller.kinds))
        );
    }
    let mut candidates = if wanted.temporary { Vec::new() } else { engine.devices_of(caller, kinds).await? };
    candidates.retain(|(it, _)| {
        !it.temporary && it.scripts == wanted.scripts && wanted.kind.is_none_or(|kind| kind == it.kind)
    });
    // A colleague's logins are used only when their profile is asked for by its id.
    candidates.retain(|(it, _)| it.owner_id.as_ref().is_none_or(|owner| *owner == caller.person().id));
    for (device, _) in candidates.iter().filter(|(_, view)| view.state == DeviceState::Free) {
        match engine.take_lease(caller, device, wanted.ttl_ms).await {
            Err(fault) if fault.code == FaultCode::DeviceBusy => {}
            taken => return Ok((device.clone(), taken?)),
        }
    }
    if is_phone {
        let offline = candidates.iter().filter(|(_, view)| view.state == DeviceState::Offline);
        let mut reasons: Vec<_> = offline
            .map(|(_, it)| format!("{}: {}", it.id, it.detail.as_deref().unwrap_or_default()))
            .collect();
        reasons.extend(engine.phone_problems(caller).await);
        let lead =
            if candidates.is_empty() { "No such phone is attached." } else { "No such phone is free." };
        return Err(FaultCode::NoProfileAvailable.because(format!("{lead} {}", reasons.join(" ")).trim_end()));
    }
    let profile = engine.add_profile(caller, "Temporary browser", wanted.scripts, true).await?;
    let lease = engine.take_lease(caller, &profile, wanted.ttl_ms).await?;
    Ok((profile, lease))
}

async fn release(call: Call, _: NoArguments) -> Result<ToolResult, Fault> {
    let device = call.device()?;
    // In a chat, a person may also let go of what their own agent holds.
    let lease = call.engine.current_lease(&device.id).await?;
    let said = match call.lease.as_ref().or(lease.as_ref()) {
        Some(lease) if lease.person_id != call.caller.person().id => {
            return Err(FaultCode::DeviceBusy.because(format!("Someone else holds {}.", device.id)));
        }
        Some(lease) => call.engine.end_lease(&lease.handle).await.map(|()| "released")?,
        None => "nobody held it",
    };
    Ok(ToolResult::new(Effect::None, format!("… {said}\n")).with("deviceId", &device.id))
}

#[derive(Deserialize, JsonSchema)]
struct CreateProfile {
    #[schemars(length(min = 1, max = 80))]
    name: String,
    /// Allow run_script on it
    #[serde(default)]
    scripts: bool,
}

async fn create_profile(call: Call, new: CreateProfile) -> Result<ToolResult, Fault> {
    let profile = call.engine.add_profile(&call.caller, &new.name, new.scripts, false).await?;
    Ok(ToolResult::new(Effect::Confirmed, String::new()).with("deviceId", profile.id))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct DeleteProfile {
    device_id: DeviceId,
}

async fn delete_profile(call: Call, which: DeleteProfile) -> Result<ToolResult, Fault> {
    let profile = call.engine.find_device(&call.caller, &which.device_id).await?;
    if profile.kind.is_phone() {
        return Err(FaultCode::Unsupported
            .because(format!("{} is a phone. Use remove_app to erase an app.", profile.id)));
    }
    if profile.owner_id.is_none() {
        let is_held = call.engine.current_lease(&profile.id).await?.is_some();
        let shared =
            format!("Everyone shares {}, so it stays. create_profile makes one that can go.", profile.id);
        return Err(if is_held { leased(&profile) } else { FaultCode::Unsupported.because(shared) });
    }
    if profile.owner_id.as_ref() != Some(&call.caller.person().id) {
        return Err(
            FaultCode::ToolFailed.because(format!("Only the person who made {} can delete it.", profile.id))
        );
    }
    call.engine.delete_profile(&profile).await?;
    Ok(ToolResult::new(Effect::Confirmed, String::new()).with("deviceId", profile.id))
}
