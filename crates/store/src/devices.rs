//! Phones and browser profiles.

use schemars::JsonSchema;
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QueryTrait};
use serde::Deserialize;
use tapwright_core::{DeviceId, DeviceKind, OrgId, PersonId, Timestamp};

use self::rows::{Column, Entity};
use crate::table::{Rows, Stored};
use crate::{Person, Result, Role, Store, leases};

table! {
    Device in rows "devices" {
        id: DeviceId as String,
        org_id: OrgId as String,
        kind: DeviceKind as String,
        name: String as String,
        /// How a phone is recognised when it comes back. A profile has none.
        hardware_id: Option<String> as Option<String>,
        /// Who made the profile. Phones and `browser-1` are the organisation's, and have no owner.
        owner_id: Option<PersonId> as Option<String>,
        /// Whether others than its owner may use it.
        shared: bool as bool,
        /// If anyone is named, only they and admins may use it.
        reserved_for: Vec<PersonId> as String,
        scripts: bool as bool,
        /// Deleted when its lease ends.
        temporary: bool as bool,
        /// How many leases it has had, which is the latest one's fencing number.
        fence: u64 as i64,
        created_at: Timestamp as i64,
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DeviceChange {
    #[schemars(length(max = 80), pattern(r"\S"))]
    pub name: Option<String>,
    /// Whether the whole organisation may use a profile. Only its maker can say.
    pub shared: Option<bool>,
    /// The people, besides admins, who may use a phone or `browser-1`; empty is everyone. Only an admin can say.
    pub reserved_for: Option<Vec<PersonId>>,
}

impl Device {
    pub fn is_visible_to(&self, person: &Person) -> bool {
        let is_admitted = self.reserved_for.is_empty()
            || self.reserved_for.contains(&person.id)
            || person.role >= Role::Admin;
        self.org_id == person.org_id
            && (self.owner_id.as_ref() == Some(&person.id) || self.shared && is_admitted)
    }

    pub fn is_open_to_all(&self) -> bool {
        self.shared && self.reserved_for.is_empty()
    }
}

impl Store {
    /// Oldest first.
    pub async fn devices(&self, person: &Person) -> Result<Vec<Device>> {
        let read = async {
            let of_org = Entity::find().filter(Column::OrgId.eq(person.org_id.as_str()));
            of_org.order_by_asc(Column::CreatedAt).order_by_asc(Column::Id).rows(&self.reader).await
        };
        let mut devices = self.cached(&self.caches.devices, &person.org_id, read).await?;
        devices.retain(|device| device.is_visible_to(person));
        Ok(devices)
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

    pub async fn change_device(&self, id: &DeviceId, change: DeviceChange) -> Result<()> {
        let update = Entity::update_many()
            .col_expr(Column::Id, Expr::col(Column::Id))
            .apply_if(change.name, |update, name| update.col_expr(Column::Name, Expr::value(name)))
            .apply_if(change.shared, |update, shared| update.col_expr(Column::Shared, Expr::value(shared)))
            .apply_if(change.reserved_for, |update, people| {
                update.col_expr(Column::ReservedFor, Expr::value(people.store()))
            })
            .filter(Column::Id.eq(id.as_str()));
        self.writer.write(|db| async move { Ok(update.exec(&*db).await.map(drop)?) }).await
    }

    pub async fn give_profile(&self, id: &DeviceId, owner: &PersonId) -> Result<()> {
        let update = Entity::update_many()
            .col_expr(Column::OwnerId, Expr::value(owner.as_str()))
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
