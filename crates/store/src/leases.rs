//! Leases. Each change is one conditional update, and a unique index allows a device only one.

use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{
    ColumnTrait, DatabaseTransaction, EntityTrait, JoinType, QueryFilter, QuerySelect, UpdateMany,
};
use tapwright_core::{DeviceId, Handle, HolderId, PersonId, ReceiptId, Timestamp};

use self::rows::{Column, Entity};
use crate::table::{Rows, Stored};
use crate::{Device, Result, Store, devices, people};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum LeaseState {
    Held,
    /// The server stopped under its holder, who gets it back on returning unless another took the device.
    Orphaned,
    Ended,
}

stored_as_word!(LeaseState);

table! {
    Lease in rows "leases" {
        handle: Handle as String,
        device_id: DeviceId as String,
        person_id: PersonId as String,
        /// It ends when this does.
        holder_id: Option<HolderId> as Option<String>,
        state: LeaseState as String,
        fence: u64 as i64,
        /// How long it lasts unused. With none, it lasts as long as its holder.
        ttl_ms: Option<u64> as Option<i64>,
        expires_at: Option<Timestamp> as Option<i64>,
        /// What its connection allowed beyond the server's own settings.
        allowances: serde_json::Value as String,
        /// The last call's receipt, if that action landed and still answered with a fault.
        repeat_of: Option<ReceiptId> as Option<String>,
    }
}

impl Lease {
    pub fn holds_at(&self, now: Timestamp) -> bool {
        self.state == LeaseState::Held && self.expires_at.is_none_or(|expiry| now < expiry)
    }
}

/// What a use of a lease changes.
#[derive(Clone, Debug)]
pub struct Renewal {
    pub handle: Handle,
    pub expires_at: Option<Timestamp>,
    pub repeat_of: Option<ReceiptId>,
}

/// Written as the unique index is, so that the database uses it.
fn is_open() -> Expr {
    Expr::cust("leases.state <> 'ended'")
}

fn set_state(state: LeaseState) -> UpdateMany<Entity> {
    Entity::update_many().col_expr(Column::State, Expr::value(state.store())).filter(is_open())
}

/// False if the lease has ended.
pub(crate) async fn renew(db: &DatabaseTransaction, renewal: Renewal) -> Result<bool> {
    let update = Entity::update_many()
        .col_expr(Column::ExpiresAt, Expr::value(renewal.expires_at.store()))
        .col_expr(Column::RepeatOf, Expr::value(renewal.repeat_of.store()))
        .filter(Column::Handle.eq(renewal.handle.store()))
        .filter(Column::State.eq(LeaseState::Held.store()));
    Ok(update.exec(db).await?.rows_affected == 1)
}

/// Ends the device's lease if it no longer holds, or else gives it.
pub(crate) async fn clear_lapsed(
    db: &DatabaseTransaction,
    device: &DeviceId,
    now: Timestamp,
) -> Result<Option<Lease>> {
    let of_device = Column::DeviceId.eq(device.as_str());
    let current: Option<Lease> = Entity::find().filter(of_device.clone()).filter(is_open()).row(db).await?;
    if current.as_ref().is_some_and(|lease| !lease.holds_at(now)) {
        set_state(LeaseState::Ended).filter(of_device).exec(db).await?;
        return Ok(None);
    }
    Ok(current)
}

impl Store {
    /// Gives `lease` the device's next fencing number, or else answers with the lease in its way.
    /// Nothing if the device or the person is gone.
    pub async fn take_lease(&self, mut lease: Lease, now: Timestamp) -> Result<Option<Result<Lease, Lease>>> {
        use devices::rows::{Column, Entity};
        self.writer
            .write(move |db| async move {
                if people::with_id(&lease.person_id).one(&*db).await?.is_none() {
                    return Ok(None);
                }
                if let Some(current) = clear_lapsed(&db, &lease.device_id, now).await? {
                    return Ok(Some(Err(current)));
                }
                let advance = Entity::update_many().col_expr(Column::Fence, Expr::col(Column::Fence).add(1));
                let device = advance
                    .filter(Column::Id.eq(lease.device_id.as_str()))
                    .exec_with_returning(&*db)
                    .await?
                    .pop();
                let Some(device) = device else { return Ok(None) };
                lease.fence = Stored::load(device.fence)?;
                lease.clone().insert(&db).await?;
                Ok(Some(Ok(lease)))
            })
            .await
    }

    /// The lease in any state, and its device unless that has been deleted.
    pub async fn lease(&self, handle: &Handle) -> Result<Option<(Lease, Option<Device>)>> {
        let read = async {
            let device = Entity::belongs_to(devices::rows::Entity)
                .from(Column::DeviceId)
                .to(devices::rows::Column::Id);
            let joined = Entity::find_by_id(handle.as_str()).join(JoinType::LeftJoin, device.into());
            let found = joined.select_also(devices::rows::Entity).one(&self.reader).await?;
            found.map(|(lease, device)| Ok((Lease::load(lease)?, Stored::load(device)?))).transpose()
        };
        self.cached_if_found(&self.caches.leases, handle, read).await
    }

    /// Every lease that has not ended, though it may have lapsed.
    pub async fn open_leases(&self) -> Result<Vec<Lease>> {
        let read = async { Entity::find().filter(is_open()).rows(&self.reader).await };
        self.cached(&self.caches.open_leases, &(), read).await
    }

    pub async fn open_lease_on(&self, device: &DeviceId) -> Result<Option<Lease>> {
        Entity::find().filter(Column::DeviceId.eq(device.as_str())).filter(is_open()).row(&self.reader).await
    }

    /// False if the lease has ended.
    pub async fn renew_lease(&self, renewal: Renewal) -> Result<bool> {
        self.writer.write(|db| async move { renew(&db, renewal).await }).await
    }

    /// Each of these gives the leases that it ended, which no other caller gets.
    pub async fn end_lease(&self, handle: &Handle) -> Result<Vec<Lease>> {
        self.end_leases(Column::Handle.eq(handle.as_str())).await
    }

    pub async fn end_leases_of(&self, holder: &HolderId) -> Result<Vec<Lease>> {
        self.end_leases(Column::HolderId.eq(holder.as_str())).await
    }

    pub async fn end_expired_leases(&self, now: Timestamp) -> Result<Vec<Lease>> {
        self.end_leases(Column::ExpiresAt.lte(now.millis())).await
    }

    async fn end_leases(&self, which: Expr) -> Result<Vec<Lease>> {
        let update = set_state(LeaseState::Ended).filter(which);
        let ended =
            self.writer.write(|db| async move { Ok(update.exec_with_returning(&*db).await?) }).await?;
        ended.into_iter().map(Lease::load).collect()
    }

    /// At start-up no holder is connected, so none may keep a device from others.
    pub async fn orphan_leases(&self, until: Timestamp) -> Result<()> {
        let update = set_state(LeaseState::Orphaned)
            .col_expr(Column::ExpiresAt, Expr::col(Column::ExpiresAt).if_null(until.millis()))
            .filter(Column::HolderId.is_not_null());
        self.writer.write(|db| async move { Ok(update.exec(&*db).await.map(drop)?) }).await
    }

    pub async fn adopt_leases(&self, holder: &HolderId) -> Result<()> {
        let expiry = Expr::case(Column::TtlMs.is_not_null(), Expr::col(Column::ExpiresAt));
        let update = set_state(LeaseState::Held)
            .col_expr(Column::ExpiresAt, expiry.into())
            .filter(Column::HolderId.eq(holder.as_str()));
        self.writer.write(|db| async move { Ok(update.exec(&*db).await.map(drop)?) }).await
    }
}
