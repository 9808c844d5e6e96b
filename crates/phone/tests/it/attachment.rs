//! Following the adb server's list, and Wi-Fi phones.

use tapwright_device::{PhoneSource, PhoneState};
use tapwright_phone::android::{Android, Config};
use tapwright_testkit::phone::{TestPhones, free_port};

use crate::rig::*;

fn remedy(state: Option<PhoneState>) -> String {
    if let Some(PhoneState::Unusable { remedy }) = state { remedy } else { String::new() }
}

#[tokio::test]
async fn a_phone_keeps_its_identity_through_every_state() {
    let rig = Rig::start(Way::Resident).await;
    let (first, settings) = (rig.android.phones().await, rig.find("Settings").await);
    assert_eq!((&*first[0].hardware_id, &*first[0].model), ("TEST0001", "Test Phone"));

    rig.phone.set(|it| it.unplugged = true);
    eventually(async || remedy(rig.state().await).contains("offline")).await;
    rig.tap(settings).await.is("device_offline").says("Plug it in");
    rig.phone.unplug().await;
    eventually(async || rig.state().await.is_none()).await;
    rig.look().await.is("device_offline");

    rig.phone.set(|it| it.unauthorized = true);
    rig.phone.plug().await;
    eventually(async || remedy(rig.state().await).contains("Allow USB debugging")).await;
    rig.tap(settings).await.is("device_offline").says("Allow USB debugging");
    rig.phone.set(|it| it.unauthorized = false);
    eventually(async || rig.android.phones().await == first).await;
    rig.tap(settings).await.is("confirmed");
}

#[tokio::test]
async fn a_wifi_phone_is_connected_by_its_address() {
    let (ours, elsewhere) = (TestPhones::start(0).await, TestPhones::start(2).await);
    let android = source(&ours, Way::Shell).await;
    assert_eq!((android.phones().await, android.problem().await), (vec![], None));
    let [phone, stranger] = &elsewhere.phones[..] else { unreachable!() };

    let connected = android.connect(&format!(" {} ", phone.address)).await;
    assert_eq!(connected, Ok(format!("Connected to Test Phone at {}.", phone.address)));
    assert_eq!(android.phones().await.len(), 1);

    stranger.set(|it| it.unauthorized = true);
    assert!(android.connect(&stranger.address).await.unwrap_err().contains("Allow USB debugging"));
    assert!(android.problem().await.unwrap().contains(&stranger.address));

    let closed = format!("127.0.0.1:{}", free_port());
    assert!(android.connect(&closed).await.unwrap_err().contains("Wireless debugging"));
    assert!(android.connect("emu:1,2").await.unwrap_err().contains("such as"));
    assert!(android.pair("127.0.0.1", "123456").await.unwrap_err().contains("with its port"));
    assert!(android.pair(&closed, "12345").await.unwrap_err().contains("six digits"));
}

/// The test phone does not speak the pairing protocol, and Debian's adb cannot pair, so this plays the server.
#[tokio::test]
async fn pairing_is_asked_of_the_adb_server_and_believed_only_when_it_says_so() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    let server = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let android = Android::start(Config {
        adb_port: server.local_addr().unwrap().port(),
        folder: "/nonexistent".into(),
    });
    tokio::spawn(async move {
        let mut open = Vec::new();
        while let Ok((mut client, _)) = server.accept().await {
            let mut request = Vec::with_capacity(100);
            client.read_buf(&mut request).await.unwrap();
            let (status, text) = match &request[4..] {
                b"host:track-devices-l" => ("OKAY", ""),
                b"host:pair:482913:127.0.0.1:37099" => {
                    ("OKAY", "Successfully paired to 127.0.0.1:37099 [guid=adb-1]")
                }
                b"host:pair:000000:127.0.0.1:37099" => {
                    ("OKAY", "Failed: Wrong password or connection was dropped.")
                }
                _ => ("FAIL", "unknown host service"),
            };
            client.write_all(format!("{status}{:04x}{text}", text.len()).as_bytes()).await.unwrap();
            open.push(client);
        }
    });
    assert!(android.pair("127.0.0.1:37099", "482 913").await.unwrap().starts_with("Paired"));
    assert!(android.pair("127.0.0.1:37099", "000000").await.unwrap_err().contains("Wrong password"));
    assert!(android.pair("127.0.0.1:37099", "111111").await.unwrap_err().contains("too old"));
}

#[tokio::test]
async fn a_port_that_is_not_adbs_is_a_problem_with_a_remedy() {
    let phones = TestPhones::start(0).await;
    let adb_port = phones.url.rsplit_once(':').unwrap().1.parse().unwrap();
    let android = Android::start(Config { adb_port, folder: "/nonexistent".into() });
    eventually(async || {
        android.problem().await.is_some_and(|problem| problem.contains("ANDROID_ADB_SERVER_PORT"))
    })
    .await;
    assert!(android.phones().await.is_empty());
}
