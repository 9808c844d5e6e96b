use futures_util::future::join_all;
use sea_orm::ConnectionTrait;
use tapwright_core::*;

use crate::*;

const NOW: i64 = 1_800_000_000_000;

async fn store_with_device() -> (tempfile::TempDir, Store, Person) {
    let folder = tempfile::Builder::new().prefix("odd ?#% name").tempdir().unwrap();
    let store = Store::open(folder.path()).await.unwrap();
    let (org_id, created_at) = (OrgId::generate(), Timestamp::from_millis(NOW));
    let organisation = Organisation { id: org_id.clone(), name: "Home".into(), created_at };
    let (id, email) = (PersonId::generate(), "a@example.com".into());
    let owner = Person {
        id,
        org_id: org_id.clone(),
        email,
        role: Role::Owner,
        password_hash: None,
        removed: false,
        created_at,
    };
    let owner = store.found(organisation, owner).await.unwrap();
    let device = Device {
        id: "browser-1".into(),
        org_id,
        kind: DeviceKind::Browser,
        name: "Browser".into(),
        hardware_id: None,
        owner_id: None,
        shared: true,
        reserved_for: Vec::new(),
        scripts: false,
        temporary: false,
        fence: 0,
        created_at,
    };
    store.add_profile(device).await.unwrap();
    (folder, store, owner)
}

async fn take(store: &Store, person: &Person, holder: Option<&str>, at: i64) -> Result<Lease, Lease> {
    let now = Timestamp::from_millis(at);
    let ttl_ms = holder.is_none().then_some(1000);
    let lease = Lease {
        handle: Handle::generate(),
        device_id: "browser-1".into(),
        person_id: person.id.clone(),
        holder_id: holder.map(Into::into),
        state: LeaseState::Held,
        fence: 0,
        ttl_ms,
        expires_at: ttl_ms.map(|ttl| now.plus_millis(ttl)),
        allowances: serde_json::json!({}),
        repeat_of: None,
    };
    store.take_lease(lease, now).await.unwrap().unwrap()
}

#[tokio::test]
async fn of_racing_callers_one_gets_the_lease_and_the_next_has_a_higher_fence() {
    let (_folder, store, owner) = store_with_device().await;
    let taken = join_all((0..50).map(|_| take(&store, &owner, None, NOW))).await;
    let winners: Vec<_> = taken.into_iter().flatten().collect();
    assert_eq!(winners.len(), 1);
    assert_eq!(take(&store, &owner, None, NOW + 1000).await.unwrap().fence, winners[0].fence + 1);
    let late = Renewal { handle: winners[0].handle.clone(), expires_at: None, repeat_of: None };
    assert!(!store.renew_lease(late).await.unwrap());
}

#[tokio::test]
async fn an_orphaned_lease_returns_to_its_holder_unless_another_took_the_device() {
    let (_folder, store, owner) = store_with_device().await;
    let first = take(&store, &owner, Some("one"), NOW).await.unwrap();
    let until = Timestamp::from_millis(NOW + 5000);
    store.orphan_leases(until).await.unwrap();
    store.adopt_leases(&"one".into()).await.unwrap();
    assert_eq!(take(&store, &owner, None, NOW + 9000).await.unwrap_err(), first);

    store.orphan_leases(until).await.unwrap();
    take(&store, &owner, Some("two"), NOW).await.unwrap();
    store.adopt_leases(&"one".into()).await.unwrap();
    assert_eq!(store.lease(&first.handle).await.unwrap().unwrap().0.state, LeaseState::Ended);
}

#[tokio::test]
async fn a_failed_write_undoes_only_itself() {
    let (_folder, store, owner) = store_with_device().await;
    let write = |number: u32| {
        let person =
            Person { id: PersonId::generate(), email: format!("{number}@example.com"), ..owner.clone() };
        store.writer.write(move |db| async move {
            person.insert(&db).await?;
            if number.is_multiple_of(2) { Ok(()) } else { Err(Error::Unreadable("odd".into())) }
        })
    };
    assert!(write(101).await.is_err());
    join_all((0..20).map(write)).await;
    for number in (0..20).chain([101]) {
        let found = store.person_with_email(&format!("{number}@example.com")).await.unwrap();
        assert_eq!(found.is_some(), number % 2 == 0, "{number}");
    }
}

#[tokio::test]
async fn data_from_a_newer_version_is_refused() {
    let (folder, store, _) = store_with_device().await;
    let add = "INSERT INTO migrations VALUES (999)";
    store.writer.write(move |db| async move { Ok(db.execute_unprepared(add).await?) }).await.unwrap();
    assert!(matches!(Store::open(folder.path()).await, Err(Error::NewerFormat { .. })));
}
