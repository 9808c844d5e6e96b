//! Declares a table once, as both a typed row and the SeaORM entity that stores it.

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, Select};
use tapwright_core::*;

use crate::{Error, Result};

/// A value that a column holds as `Raw`.
pub(crate) trait Stored<Raw>: Sized {
    fn store(self) -> Raw;
    fn load(raw: Raw) -> Result<Self>;
}

/// Implements [`Stored`] for each type, by the two conversions given.
macro_rules! stored {
    ($($name:ty),+ => $raw:ty, $store:expr, $load:expr) => {$(
        impl $crate::table::Stored<$raw> for $name {
            fn store(self) -> $raw {
                let store: fn(Self) -> $raw = $store;
                store(self)
            }

            fn load(raw: $raw) -> $crate::Result<Self> {
                let load: fn($raw) -> $crate::Result<Self> = $load;
                load(raw)
            }
        }
    )+};
}

/// For enums that have `Display` and `FromStr`.
macro_rules! stored_as_word {
    ($($name:ty),+) => {
        stored!($($name),+ => String, |it| it.to_string(), |raw| raw.parse().map_err(|_| $crate::Error::Unreadable(raw)));
    };
}

macro_rules! stored_as_json {
    ($($name:ty),+) => {
        stored!($($name),+ => String, |it| serde_json::to_string(&it).expect("it has only string keys"), |raw| {
            serde_json::from_str(&raw).map_err(|error| $crate::Error::Unreadable(error.to_string()))
        });
    };
}

stored!(bool => bool, |it| it, Ok);
stored!(String => String, |it| it, Ok);
stored!(u64 => i64, |it| it.min(i64::MAX as u64) as i64, |raw| u64::try_from(raw).map_err(|_| Error::Unreadable(raw.to_string())));
stored!(Timestamp => i64, Timestamp::millis, |raw| Ok(Timestamp::from_millis(raw)));
stored!(
    OrgId, PersonId, CredentialId, ClientId, GrantId, DeviceId, Handle, HolderId, ReceiptId, FrameId, ArtifactId, JobId,
    ThreadId, MessageId, ApprovalId, RunId => String, Into::into, |raw| Ok(raw.into())
);
stored_as_word!(DeviceKind, Effect, FaultCode);
stored_as_json!(Vec<String>, Vec<PersonId>, serde_json::Value, Fault);

impl<Raw, T: Stored<Raw>> Stored<Option<Raw>> for Option<T> {
    fn store(self) -> Option<Raw> {
        self.map(T::store)
    }

    fn load(raw: Option<Raw>) -> Result<Self> {
        raw.map(T::load).transpose()
    }
}

/// `Row in module "table" { field: Type as Raw, … }`, the first field being the primary key.
macro_rules! table {
    (
        $(#[$doc:meta])* $row:ident in $module:ident $table:literal {
            $(#[$key_doc:meta])* $key:ident: $key_type:ty as $key_raw:ty,
            $($(#[$field_doc:meta])* $field:ident: $type:ty as $raw:ty,)*
        }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $row {
            $(#[$key_doc])* pub $key: $key_type,
            $($(#[$field_doc])* pub $field: $type,)*
        }

        pub(crate) mod $module {
            use sea_orm::entity::prelude::*;

            #[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
            #[sea_orm(table_name = $table)]
            pub struct Model {
                #[sea_orm(primary_key, auto_increment = false)]
                pub $key: $key_raw,
                $(pub $field: $raw,)*
            }

            #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
            pub enum Relation {}

            impl ActiveModelBehavior for ActiveModel {}
        }

        impl $crate::table::Stored<$module::Model> for $row {
            fn store(self) -> $module::Model {
                $module::Model { $key: self.$key.store(), $($field: self.$field.store(),)* }
            }

            fn load(raw: $module::Model) -> $crate::Result<Self> {
                use $crate::table::Stored;
                Ok(Self { $key: Stored::load(raw.$key)?, $($field: Stored::load(raw.$field)?,)* })
            }
        }

        impl $row {
            pub(crate) async fn insert(self, db: &sea_orm::DatabaseTransaction) -> $crate::Result<()> {
                let model = $module::ActiveModel::from($crate::table::Stored::store(self));
                <$module::Entity as sea_orm::EntityTrait>::insert(model).exec_without_returning(db).await?;
                Ok(())
            }
        }
    };
}

/// Which part of a list to read, newest first.
#[derive(Clone, Debug)]
pub struct Page {
    pub limit: u64,
    /// Only rows whose id is before this one.
    pub before: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Paged<T> {
    pub rows: Vec<T>,
    /// The `before` of the next page, if there is one.
    pub next_before: Option<String>,
}

impl<T> Paged<T> {
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Paged<U> {
        Paged { rows: self.rows.into_iter().map(convert).collect(), next_before: self.next_before }
    }
}

/// Runs a query and gives typed rows.
pub(crate) trait Rows<E: EntityTrait> {
    async fn row<T: Stored<E::Model>>(self, db: &impl ConnectionTrait) -> Result<Option<T>>;
    async fn rows<T: Stored<E::Model>>(self, db: &impl ConnectionTrait) -> Result<Vec<T>>;
    async fn page<T: Stored<E::Model>>(
        self,
        db: &impl ConnectionTrait,
        id: E::Column,
        page: &Page,
    ) -> Result<Paged<T>>;
}

impl<E: EntityTrait> Rows<E> for Select<E> {
    async fn row<T: Stored<E::Model>>(self, db: &impl ConnectionTrait) -> Result<Option<T>> {
        Stored::load(self.one(db).await?)
    }

    async fn rows<T: Stored<E::Model>>(self, db: &impl ConnectionTrait) -> Result<Vec<T>> {
        self.all(db).await?.into_iter().map(T::load).collect()
    }

    async fn page<T: Stored<E::Model>>(
        self,
        db: &impl ConnectionTrait,
        id: E::Column,
        page: &Page,
    ) -> Result<Paged<T>> {
        let earlier = page.before.iter().fold(self, |select, before| select.filter(id.lt(before)));
        let mut models = earlier.order_by_desc(id).limit(page.limit + 1).all(db).await?;
        let has_more = models.len() as u64 > page.limit;
        models.truncate(page.limit as usize);
        let id_of = |model| sea_orm::ModelTrait::get(model, id).unwrap::<String>();
        let next_before = models.last().filter(|_| has_more).map(id_of);
        Ok(Paged { rows: models.into_iter().map(T::load).collect::<Result<_>>()?, next_before })
    }
}
