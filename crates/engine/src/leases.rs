//! Taking, checking, renewing and ending leases.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde::Deserialize;
use tapwright_core::{DeviceId, Fault, FaultCode, Handle, HolderId, ReceiptId};
use tapwright_device::{Operation, Request, Setup};
use tapwright_store::{Device, Lease, LeaseState, Renewal, Role};

use crate::arguments::Accepted;
use crate::call::{Call, unnamed_device};
use crate::devices::{address, no_such_device};
use crate::tool::Needs;
use crate::{Addressing, Allowances, Caller, Engine, Error, Tier, Tool};

const RETRY_AFTER_MS: u64 = 5000;

/// Something that leases last as long as: a connection, a chat turn or a run.
pub(crate) struct Holder {
    id: HolderId,
    engine: Engine,
    may_have_leases: AtomicBool,
}

impl Holder {
    pub fn new(engine: &Engine, id: HolderId, may_have_leases: bool) -> Arc<Self> {
        Arc::new(Self { id, engine: engine.clone(), may_have_leases: may_have_leases.into() })
    }

    pub fn id(&self) -> &HolderId {
        &self.id
    }

    /// In a task of its own, so that a caller that goes away cannot leave it half done.
    fn start_releasing(&self) -> Option<tokio::task::JoinHandle<()>> {
        let (engine, id) = (self.engine.clone(), self.id.clone());
        let is_due = self.may_have_leases.swap(false, Ordering::SeqCst) && !engine.stopping.is_cancelled();
        let runtime = tokio::runtime::Handle::try_current().ok().filter(|_| is_due)?;
        let release = async move { engine.clear_up_after(engine.store.end_leases_of(&id).await).await };
        Some(self.engine.actions.spawn_on(release, &runtime))
    }

    pub async fn release(&self) {
        if let Some(releasing) = self.start_releasing() {
            let _ = releasing.await;
        }
    }
}

impl Drop for Holder {
    fn drop(&mut self) {
        self.start_releasing();
    }
}

pub(crate) fn lease_ended() -> Fault {
    FaultCode::LeaseExpired.because("The lease has run out or was released. Call acquire_device again.")
}

impl Engine {
    /// Leases `device` for `ttl_ms`, or by default for as long as the caller's holder or the usual time.
    pub(crate) async fn take_lease(
        &self,
        caller: &Caller,
        device: &Device,
        ttl_ms: Option<u64>,
    ) -> Result<Lease, Fault> {
        let now = self.now();
        let ttl_ms = ttl_ms.or(caller.holder.is_none().then_some(self.limits().lease_ttl_ms));
        let lease = Lease {
            handle: Handle::generate(),
            device_id: device.id.clone(),
            person_id: caller.person().id.clone(),
            holder_id: caller.holder_id().cloned(),
            state: LeaseState::Held,
            fence: 0,
            ttl_ms,
            // Starting the device must not use up a short lease.
            expires_at: ttl_ms.map(|ttl| now.plus_millis(ttl + self.limits().action_timeout_ms)),
            allowances: serde_json::json!(caller.allowances),
            repeat_of: None,
        };
        let taken = self.store.take_lease(lease, now).await?.ok_or_else(|| no_such_device(&device.id))?;
        caller.holder.iter().for_each(|holder| holder.may_have_leases.store(true, Ordering::SeqCst));
        self.leases_changed.send_replace(());
        taken.or_else(|current| {
            let is_own = current.holder_id.is_some() && current.holder_id.as_ref() == caller.holder_id();
            let message = match (is_own, caller.addressing()) {
                (true, Addressing::DeviceIds) => return Ok(current),
                (true, _) => format!(
                    "This connection holds {} already, with the handle {}.",
                    device.id, current.handle
                ),
                (false, _) => format!("Someone else holds {}. Wait, or use another device.", device.id),
            };
            let left = current.expires_at.map_or(RETRY_AFTER_MS, |expiry| now.millis_until(expiry));
            Err(FaultCode::DeviceBusy.because(message).retry_after(left.clamp(1, RETRY_AFTER_MS)))
        })
    }

    pub(crate) async fn current_lease(&self, device: &DeviceId) -> Result<Option<Lease>, Fault> {
        Ok(self.store.open_lease_on(device).await?.filter(|lease| lease.holds_at(self.now())))
    }

    pub(crate) async fn end_lease(&self, handle: &Handle) -> Result<(), Fault> {
        self.clear_up_after(Ok(self.store.end_lease(handle).await?)).await;
        Ok(())
    }

    /// Ends each lease whose person may no longer act on its device.
    pub async fn end_leases_without_right(&self) -> Result<(), Fault> {
        for lease in self.store.open_leases().await? {
            let (person, device) =
                tokio::try_join!(self.store.person(&lease.person_id), self.store.device(&lease.device_id))?;
            if !person
                .zip(device)
                .is_some_and(|(person, device)| person.role > Role::Viewer && device.is_visible_to(&person))
            {
                self.end_lease(&lease.handle).await?;
            }
        }
        Ok(())
    }

    /// Tells each device that its lease has ended, and deletes those that were temporary.
    async fn clear_up_after(&self, ended: tapwright_store::Result<Vec<Lease>>) {
        let clear_up = async |lease: &Lease| -> Result<(), Fault> {
            match self.store.device(&lease.device_id).await? {
                Some(device) if device.temporary => self.delete_profile(&device).await,
                Some(device) => {
                    let release = Request {
                        device: address(&device),
                        fence: Some(lease.fence),
                        setup: self.setup(None, None),
                        timeout_ms: self.limits().action_timeout_ms,
                        budget: 0,
                        operation: Operation::Release,
                    };
                    self.machine.send(release).await.fault.map_or(Ok(()), Err)
                }
                None => Ok(()),
            }
        };
        let ended = ended
            .inspect_err(|error| tracing::error!(%error, "leases could not be ended"))
            .unwrap_or_default();
        for fault in futures_util::future::join_all(ended.iter().map(clear_up))
            .await
            .into_iter()
            .filter_map(Result::err)
        {
            tracing::warn!(%fault, "a device was not cleared up after its lease");
        }
        if !ended.is_empty() {
            self.leases_changed.send_replace(());
        }
    }

    pub(crate) async fn end_leases_as_they_expire(self) {
        // Renewals and a clock that jumps send no signal, and these bound how late they make it.
        const SHORTEST_NAP_MS: u64 = 500;
        const LONGEST_NAP_MS: u64 = 30_000;
        let mut changed = self.leases_changed.subscribe();
        let sweep = async {
            loop {
                let leases = self.store.open_leases().await.unwrap_or_default();
                let due_in = |lease: &Lease| {
                    Some(
                        self.now()
                            .millis_until(lease.expires_at?)
                            .min(lease.ttl_ms.unwrap_or(u64::MAX).max(SHORTEST_NAP_MS)),
                    )
                };
                match leases.iter().filter_map(due_in).min() {
                    None => drop(changed.changed().await),
                    Some(0) => {
                        let (engine, ended) = (self.clone(), self.store.end_expired_leases(self.now()).await);
                        let failed = ended.is_err();
                        self.actions.spawn(async move { engine.clear_up_after(ended).await });
                        if failed {
                            let _ = tokio::time::timeout(
                                Duration::from_millis(LONGEST_NAP_MS),
                                changed.changed(),
                            )
                            .await;
                        }
                    }
                    Some(millis) => {
                        let _ = tokio::time::timeout(
                            Duration::from_millis(millis.min(LONGEST_NAP_MS)),
                            changed.changed(),
                        )
                        .await;
                    }
                }
            }
        };
        self.stopping.run_until_cancelled(sweep).await;
    }

    /// Ends when no lease is held.
    pub async fn until_unleased(&self) -> Result<(), Error> {
        let mut changed = self.leases_changed.subscribe();
        while self.store.open_leases().await?.iter().any(|lease| lease.state == LeaseState::Held) {
            let _ = changed.changed().await;
        }
        Ok(())
    }

    /// The server's settings, with what the operator allowed for this connection and this lease.
    pub(crate) fn setup(&self, caller: Option<&Caller>, lease: Option<&Lease>) -> Setup {
        let (policy, max_download_bytes) = (self.config.policy.clone(), self.limits().max_artifact_bytes);
        let mut setup = Setup { policy, headed: self.config.headed, max_download_bytes };
        let of_lease = lease.and_then(|lease| Allowances::deserialize(&lease.allowances).ok());
        // An onlooker's allowances would outlast its look.
        let of_caller = caller
            .map(|caller| &caller.allowances)
            .filter(|own| lease.is_some() && Some(*own) != of_lease.as_ref());
        for allowances in of_lease.iter().chain(of_caller) {
            setup.policy.allowed_hosts.extend(allowances.hosts.iter().cloned());
            setup.policy.allowed_schemes.extend(allowances.schemes.iter().cloned());
            setup.headed |= allowances.headed;
        }
        setup
    }
}

impl Call {
    /// Finds the device and the lease that a call names, in whatever state, and gives the device's id.
    pub(crate) async fn find_target(&mut self, accepted: &Accepted) -> Result<Option<DeviceId>, Fault> {
        if let Some(handle) = &accepted.handle {
            let found = self
                .engine
                .store
                .lease(handle)
                .await?
                .filter(|(lease, _)| lease.person_id == self.caller.person().id);
            let invalid = || {
                FaultCode::HandleInvalid.because("No lease of yours has this handle. Call acquire_device.")
            };
            let (lease, device) = found.ok_or_else(invalid)?;
            if accepted.device_id.as_ref().is_some_and(|named| *named != lease.device_id) {
                return Err(
                    FaultCode::HandleInvalid.because(format!("This handle is for {}.", lease.device_id))
                );
            }
            self.device = device;
            return Ok(Some(self.lease.insert(lease).device_id.clone()));
        }
        let Some(id) = &accepted.device_id else { return Ok(None) };
        Ok(Some(self.device.insert(self.engine.find_device(&self.caller, id).await?).id.clone()))
    }

    /// Checks the lease, or where the server holds leases takes one if the tool needs it.
    pub(crate) async fn secure_lease(&mut self, tool: &Tool) -> Result<(), Fault> {
        let (engine, caller) = (&self.engine, &self.caller);
        match (&self.lease, &self.device) {
            (Some(lease), Some(device))
                if lease.holds_at(engine.now()) && device.is_visible_to(caller.person()) => {}
            (Some(_), _) => return Err(lease_ended()),
            (None, None) if tool.needs_device() => return Err(unnamed_device(caller)),
            (None, Some(device)) if caller.addressing() == Addressing::DeviceIds => {
                let current = engine.current_lease(&device.id).await?;
                self.lease = current.filter(|lease| lease.holder_id.as_ref() == caller.holder_id());
                if self.lease.is_none() && tool.needs == Needs::Lease && tool.tier >= Tier::Act {
                    self.lease = Some(engine.take_lease(caller, device, None).await?);
                }
            }
            (None, _) => {}
        }
        Ok(())
    }

    /// The lease's renewal for a use that may go on for `extra_ms` more, unless it would change nothing.
    pub(crate) fn renewal(&self, extra_ms: u64, repeat_of: Option<ReceiptId>) -> Option<Renewal> {
        let changes =
            |lease: &&Lease| lease.ttl_ms.is_some() || lease.repeat_of.is_some() || repeat_of.is_some();
        let lease = self.lease.as_ref().filter(changes)?;
        let expires_at = lease.ttl_ms.map(|ttl| self.engine.now().plus_millis(ttl + extra_ms));
        Some(Renewal { handle: lease.handle.clone(), expires_at, repeat_of })
    }

    /// Renews the lease for a look, unless that would move its end by too little to be worth a write.
    pub(crate) async fn renew_lease(&mut self, extra_ms: u64) -> Result<(), Fault> {
        let (Some(renewal), Some(lease)) = (self.renewal(extra_ms, None), &mut self.lease) else {
            return Ok(());
        };
        let moved = renewal
            .expires_at
            .zip(lease.expires_at)
            .map_or(0, |(new, old)| new.millis().abs_diff(old.millis()));
        if lease.repeat_of.take().is_some() || moved > lease.ttl_ms.unwrap_or(0) / 300 {
            lease.expires_at = renewal.expires_at;
            self.engine.store.renew_lease(renewal).await?.then_some(()).ok_or_else(lease_ended)?;
        }
        Ok(())
    }
}
