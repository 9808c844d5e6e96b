//! What depends on the passing of time, which these tests move by hand.

use tapwright_core::{Clock, Limits};
use tapwright_store::{Page, Store};

use crate::oauth::{Client, Tokens};
use crate::secret::digest;
use crate::*;

const VERIFIER: &str = "0123456789012345678901234567890123456789012";
const REDIRECT: &str = "http://localhost:3000/callback";

struct World {
    auth: Auth,
    owner: Person,
    client: Client,
    _folder: tempfile::TempDir,
}

impl World {
    async fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let limits = Limits { max_unused_clients: 2, ..Limits::default() };
        let auth = Auth::new(Store::open(folder.path()).await.unwrap(), Clock::default(), &limits);
        let client = auth.register(None, vec![REDIRECT.into()], &[]).await.unwrap().unwrap();
        Self { owner: auth.person(None).await.unwrap(), auth, client, _folder: folder }
    }

    async fn code(&self) -> String {
        self.auth
            .grant(&self.owner, &self.client, &REDIRECT.parse().unwrap(), &digest(VERIFIER), true)
            .await
            .unwrap()
    }

    async fn exchange(&self, code: &str) -> Option<Tokens> {
        self.auth.exchange_code(&self.client.id, code, VERIFIER, Some(REDIRECT)).await.unwrap().ok()
    }

    async fn connect(&self) -> Tokens {
        self.exchange(&self.code().await).await.unwrap()
    }

    async fn refresh(&self, tokens: &Tokens) -> Option<Tokens> {
        self.auth.refresh(Some(&self.client.id), &tokens.refresh_token).await.unwrap().ok()
    }

    async fn works(&self, secret: &str) -> bool {
        self.auth.identify(secret).await.unwrap().is_some()
    }
}

#[tokio::test]
async fn links_work_once_and_nothing_works_past_its_time() {
    let world = World::new().await;
    let (auth, owner) = (&world.auth, &world.owner);
    let (link, unused) =
        (auth.create_login_link(owner).await.unwrap(), auth.create_login_link(owner).await.unwrap());
    let (first, second) = tokio::join!(auth.sign_in_by_link(&link), auth.sign_in_by_link(&link));
    let sign_in = first.unwrap().xor(second.unwrap()).expect("exactly one use succeeds");
    let new =
        NewKey { name: String::new(), scopes: None, expires_at: Some(auth.clock.now().plus_millis(60_000)) };
    let (key, code) = (auth.create_key(owner, new).await.unwrap().0, world.code().await);
    assert!(world.works(&sign_in).await && world.works(&key).await);
    assert!(!world.works(&unused).await && !world.works(&code).await);

    auth.clock.advance(auth.limits.sign_in_ttl_ms);
    assert!(!world.works(&sign_in).await && !world.works(&key).await);
    assert!(auth.sign_in_by_link(&unused).await.unwrap().is_none() && world.exchange(&code).await.is_none());
    world.connect().await;
    let keys = auth.keys(owner, &Page { limit: 5, before: None }).await.unwrap().rows;
    assert!(keys[0].last_used_at.is_some(), "an expired key is still listed");
}

#[tokio::test]
async fn tokens_last_an_hour_and_ninety_days() {
    let world = World::new().await;
    let first = world.connect().await;
    assert!(!world.works(&first.refresh_token).await);
    world.auth.clock.advance(3_600_000);
    assert!(!world.works(&first.access_token).await);
    world.auth.clock.advance(89 * 86_400_000);
    let second = world.refresh(&first).await.unwrap();
    assert!(world.works(&second.access_token).await);
    world.auth.clock.advance(90 * 86_400_000);
    assert_eq!(world.refresh(&second).await, None);
}

#[tokio::test]
async fn a_used_refresh_token_repeats_its_pair_briefly_and_then_revokes_the_grant() {
    let world = World::new().await;
    let first = world.connect().await;
    let (second, again) = tokio::join!(world.refresh(&first), world.refresh(&first));
    assert!(second.is_some() && second == again && world.works(&first.access_token).await);
    world.auth.clock.advance(world.auth.limits.refresh_grace_ms);
    assert_eq!(world.refresh(&first).await, None);
    assert!(!world.works(&second.unwrap().access_token).await);

    let first = world.connect().await;
    let third = world.refresh(&world.refresh(&first).await.unwrap()).await.unwrap();
    assert_eq!(world.refresh(&first).await, None, "its successor has been used");
    assert!(!world.works(&third.access_token).await);
}

#[tokio::test]
async fn a_reused_code_and_either_token_revoke_the_whole_grant_and_no_other() {
    let world = World::new().await;
    let (code, bystander) = (world.code().await, world.connect().await);
    let by_code = world.exchange(&code).await.unwrap();
    assert_eq!(world.exchange(&code).await, None);
    let (by_access, by_refresh) = (world.connect().await, world.connect().await);
    world.auth.revoke(&by_access.access_token).await.unwrap();
    world.auth.revoke(&by_refresh.refresh_token).await.unwrap();
    for tokens in [by_code, by_access, by_refresh] {
        assert!(!world.works(&tokens.access_token).await && world.refresh(&tokens).await.is_none());
    }
    assert!(world.works(&bystander.access_token).await);
}

#[tokio::test]
async fn unused_registrations_give_way_and_used_ones_stay() {
    let world = World::new().await;
    world.connect().await;
    let mut clients = vec![world.client.clone()];
    for _ in 0..4 {
        clients.push(world.auth.register(None, vec![REDIRECT.into()], &[]).await.unwrap().unwrap());
    }
    for (client, is_kept) in clients.iter().zip([true, false, false, true, true]) {
        assert_eq!(world.auth.client(&client.id).await.unwrap().is_some(), is_kept);
    }
}
