//! The address policy, tried against a second loopback site that the test starts and does not allow.

use tapwright_core::FaultCode;
use tapwright_testkit::site::{Resource, Site};

use crate::rig::Rig;

#[tokio::test]
async fn no_kind_of_request_reaches_a_host_that_is_not_allowed() {
    let (mut rig, private) = (Rig::new().await, Site::start().await);
    let secret = private.page("/secret", "Secret");
    let flag = format!("--allow-host 127.0.0.1:{}", private.port());
    rig.go(&secret).await.fails(FaultCode::UrlBlocked).has(&flag);
    rig.setup.policy.allowed_schemes = vec!["file".into()];
    for address in
        [&format!("file://{}", rig.folder.path().display()), "chrome://version", "javascript:1", "data:,x"]
    {
        rig.go(address).await.fails(FaultCode::UrlBlocked);
    }
    let redirect = rig.site.serve("/moved", Resource::page("").status(302).header("location", &secret));
    rig.go(&redirect).await.fails(FaultCode::NavigationFailed).has(&flag);

    rig.open(&format!(
        "<button onclick=\"Promise.allSettled([
          fetch('{secret}'),
          new Promise((done) => Object.assign(new Image(), {{src: '{secret}', onerror: done}})),
          new Promise((done) => new WebSocket('{secret}').onclose = done),
          new Promise((done) => document.body.append(Object.assign(document.createElement('iframe'), {{src: '{secret}', onload: done}}))),
          new Promise((done) => new Worker(window.URL.createObjectURL(new Blob([`fetch('{secret}').catch(() => postMessage(0))`]))).onmessage = done),
        ]).then(() => document.body.append('All tried'))\">Try</button>"
    ))
    .await;
    rig.tap("Try").await.landed().has("! blocked").has(&flag);
    rig.wait_for("All tried").await;
    assert!(private.received("/secret").is_empty());

    let before = rig.setup.clone();
    rig.setup.policy.allowed_hosts.push(secret.parse().unwrap());
    rig.go(&secret).await.landed().has("Secret");
    rig.setup = before;
    rig.script("await fetch('/secret', {cache: 'no-store'}).catch(() => 'refused')").await.has("refused");
    assert_eq!(private.received("/secret").len(), 1);

    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    rig.setup.policy.allowed_hosts.push(closed.parse().unwrap());
    rig.go(&closed).await.fails(FaultCode::NavigationFailed).has("connection refused");
    rig.end().await;
}
