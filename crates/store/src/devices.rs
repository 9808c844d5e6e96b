//! Phones and browser profiles.

use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, Condition, EntityTrait, QueryFilter, QueryOrder, Select};
use tapwright_core::{DeviceId, DeviceKind, OrgId, PersonId, Timestamp};

use self::rows::{Column, Entity};
use crate::table::Rows;
use crate::{Person, Result, Store, leases};

table! {
    Device in rows "devices" {
        id: DeviceId as String,
        org_id: OrgId as String,
        kind: DeviceKind as String,
        name: String as String,
        /// How a phone is recognised when it comes back. A profile has none.
        hardware_id: Option<String> as Option<String>,
        /// Whose private profile it is. With none, the whole organisation may use it.
        owner_id: Option<PersonId> as Option<String>,
        scripts: bool as bool,
        /// Deleted when its lease ends.
        temporary: bool as bool,
        /// How many leases it has had, which is the latest one's fencing number.
        fence: u64 as i64,
        created_at: Timestamp as i64,
    }
}

impl Device {
    pub fn is_visible_to(&self, person: &Person) -> bool {
        self.org_id == person.org_id && self.owner_id.as_ref().is_none_or(|owner| *owner == person.id)
    }
}

fn visible_to(person: &Person) -> Select<Entity> {
    let usable = Condition::any().add(Column::OwnerId.is_null()).add(Column::OwnerId.eq(person.id.as_str()));
    Entity::find().filter(Column::OrgId.eq(person.org_id.as_str())).filter(usable)
}

impl Store {
    /// Oldest first.
    pub async fn devices(&self, person: &Person) -> Result<Vec<Device>> {
        visible_to(person).order_by_asc(Column::CreatedAt).order_by_asc(Column::Id).rows(&self.reader).await
    }

    /// Any organisation's: the caller checks who may see it.
    pub async fn device(&self, id: &DeviceId) -> Result<Option<Device>> {
        Entity::find_by_id(id.as_str()).row(&self.reader).await
    }

    pub async fn temporary_profiles(&self) -> Result<Vec<Device>> {
        Entity::find().filter(Column::Temporary.eq(true)).rows(&self.reader).await
    }

    /// Does nothing if a device has its id.
    pub async fn add_profile(&self, profile: Device) -> Result<()> {
        self.writer
            .write(|db| async move {
                match Entity::find_by_id(profile.id.as_str()).one(&*db).await? {
                    Some(_) => Ok(()),
                    None => profile.insert(&db).await,
                }
            })
            .await
    }

    /// Adds a phone unless its hardware is known. Its id gets the first free number, as in `pixel-8-2`.
    pub async fn add_phone(&self, mut phone: Device) -> Result<()> {
        self.writer
            .write(|db| async move {
                if Entity::find()
                    .filter(Column::HardwareId.eq(phone.hardware_id.clone()))
                    .one(&*db)
                    .await?
                    .is_some()
                {
                    return Ok(());
                }
                let stem = format!("{}-", phone.id);
                let alike = Entity::find().filter(Column::Id.starts_with(&stem)).all(&*db).await?;
                let highest =
                    alike.iter().filter_map(|other| other.id.strip_prefix(&stem)?.parse::<u64>().ok()).max();
                phone.id = format!("{stem}{}", highest.unwrap_or(0) + 1).into();
                phone.insert(&db).await
            })
            .await
    }

    pub async fn rename_device(&self, id: &DeviceId, name: String) -> Result<()> {
        let update = Entity::update_many()
            .col_expr(Column::Name, Expr::value(name))
            .filter(Column::Id.eq(id.as_str()));
        self.writer.write(|db| async move { Ok(update.exec(&*db).await.map(drop)?) }).await
    }

    /// False, with nothing removed, while a lease on it holds.
    pub async fn remove_device(&self, id: DeviceId, now: Timestamp) -> Result<bool> {
        self.writer
            .write(move |db| async move {
                if leases::clear_lapsed(&db, &id, now).await?.is_some() {
                    return Ok(false);
                }
                Entity::delete_by_id(id.as_str()).exec(&*db).await?;
                Ok(true)
            })
            .await
    }
}
