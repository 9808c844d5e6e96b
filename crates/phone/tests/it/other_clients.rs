//! The test phone is kept honest by clients that were written for real phones.

use tapwright_testkit::phone::{SETTINGS, TestPhones};
use tokio::process::Command;

use crate::rig::cache;

async fn printed(command: &mut Command) -> Vec<u8> {
    let output = command.stdin(std::process::Stdio::null()).output().await.unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

#[tokio::test]
async fn the_adb_command_works() {
    let (phones, folder) = (TestPhones::start(1).await, tempfile::tempdir().unwrap());
    let command = |words: &[&str]| {
        let mut command = Command::new("adb");
        command
            .envs(phones.env())
            .current_dir(folder.path())
            .args(["-s", &phones.phones[0].address])
            .args(words);
        command
    };
    let adb =
        async |words: &[&str]| String::from_utf8_lossy(&printed(&mut command(words)).await).into_owned();
    assert!(adb(&["devices", "-l"]).await.contains("model:Test_Phone"));
    assert_eq!(adb(&["shell", "echo 'a  b'; getprop ro.serialno"]).await, "a  b\nTEST0001\n");
    assert_eq!(command(&["shell", "nonsense"]).output().await.unwrap().status.code(), Some(127));
    adb(&["shell", "input", "tap", "100", "150"]).await;
    assert_eq!(phones.phones[0].record().foreground, SETTINGS);
    assert!(adb(&["exec-out", "uiautomator", "dump", "/dev/tty"]).await.contains("Airplane mode"));
    let picture = printed(&mut command(&["exec-out", "screencap", "-p"])).await;
    assert_eq!(image::load_from_memory(&picture).unwrap().height(), 1600);

    let apk: Vec<u8> =
        b"PK com.shop.notes\n".iter().copied().chain((0..1_000_000).map(|it| (it % 251) as u8)).collect();
    std::fs::write(folder.path().join("a.apk"), &apk).unwrap();
    std::fs::write(folder.path().join("b.apk"), "PK com.shop.notes split").unwrap();
    adb(&["push", "a.apk", "/sdcard/a"]).await;
    adb(&["pull", "/sdcard/a", "back"]).await;
    assert!(std::fs::read(folder.path().join("back")).unwrap() == apk);
    adb(&["install", "a.apk"]).await;
    adb(&["install-multiple", "a.apk", "b.apk"]).await;
    assert_eq!(phones.phones[0].record().installs, [vec![apk.len()], vec![apk.len(), 23]]);
    adb(&["reverse", "tcp:3000", "tcp:3001"]).await;
    assert!(adb(&["reverse", "--list"]).await.contains("tcp:3000 tcp:3001"));
}

const ADBUTILS: &str = "adbutils==2.12.0";
const SCRIPT: &str = r#"
import os, adbutils
phone, = adbutils.AdbClient(port=int(os.environ["ANDROID_ADB_SERVER_PORT"])).device_list()
assert phone.prop.model == "Test Phone"
assert phone.shell2("nonsense").returncode == 127
assert tuple(phone.window_size()) == (720, 1600)
phone.click(100, 150)
assert phone.app_current().package == "com.android.settings"
assert "Airplane mode" in phone.dump_hierarchy()
assert phone.screenshot(error_ok=False).size == (720, 1600)
assert "com.example.login" in phone.list_packages()
phone.sync.push(b"x" * 200_000, "/sdcard/x")
assert phone.sync.stat("/sdcard/x").size == 200_000 and phone.sync.read_bytes("/sdcard/x") == b"x" * 200_000
"#;

#[tokio::test]
async fn adbutils_works() {
    let (folder, _lock) = cache(ADBUTILS).await;
    if !folder.join("adbutils").exists() {
        printed(
            Command::new("python3")
                .args(["-m", "pip", "install", "--quiet", ADBUTILS, "--target"])
                .arg(&folder),
        )
        .await;
    }
    let phones = TestPhones::start(1).await;
    printed(Command::new("python3").args(["-c", SCRIPT]).envs(phones.env()).env("PYTHONPATH", &folder)).await;
    assert_eq!(phones.phones[0].record().taps[0].on, "Settings");
}
