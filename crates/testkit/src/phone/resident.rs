//! u2.jar behind Tapwright's launcher: JSON-RPC on stdin and stdout, a line at a time.

use std::io;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::shell::{Output, Terminal};
use super::state::State;
use super::{Device, view};

type Failure = (i32, &'static str);

/// Android lets go of its one UiAutomation client when that process ends.
struct Registration(Device, u64);

impl Registration {
    fn is_current(&self, state: &State) -> bool {
        state.record.resident_running && state.record.resident_starts == self.1
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.0.change(|state| state.record.resident_running &= !self.is_current(state));
    }
}

fn register(state: &mut State, class_path: &str, class: &str) -> Result<u64, Output> {
    let files: Vec<_> =
        class_path.trim_start_matches("CLASSPATH=").split(':').map(|path| state.files.get(path)).collect();
    let has = |magic: &[u8]| files.iter().flatten().any(|file| file.starts_with(magic));
    if class != "tapwright.Stdio" || !has(b"PK") || !has(b"dex\n") {
        return Err(Output::failed(134, format!("java.lang.ClassNotFoundException: {class}")));
    } else if state.record.resident_running || state.conditions.resident_fails {
        return Err(Output::failed(
            1,
            "java.lang.IllegalStateException: UiAutomationService already registered!",
        ));
    }
    state.record.resident_running = true;
    state.record.resident_starts += 1;
    Ok(state.record.resident_starts)
}

pub(super) async fn run(
    class_path: &str,
    class: &str,
    terminal: &mut Terminal,
    device: &Device,
) -> io::Result<Output> {
    let registration = match device.change(|state| register(state, class_path, class)) {
        Ok(number) => Registration(device.clone(), number),
        Err(output) => return Ok(output),
    };
    terminal.print(&Output::failed(0, "INFO: clipboardManager inited")).await?;
    let (mut pending, mut finger) = (Vec::new(), None);
    loop {
        let piece = tokio::select! {
            biased;
            () = device.until(|state| !registration.is_current(state)) => return Ok(Output::failed(137, "Killed")),
            piece = terminal.read() => piece?,
        };
        if piece.is_empty() {
            return Ok(Output::default());
        }
        device.dawdle().await;
        pending.extend(piece);
        while let Some(end) = pending.iter().position(|byte| *byte == b'\n') {
            let request: Value = serde_json::from_slice(&pending[..end]).unwrap_or_default();
            pending.drain(..=end);
            device.state.lock().record.calls.push(request.clone());
            let params = request["params"].as_array().map_or(&[][..], Vec::as_slice);
            let result = match (request["method"].as_str().unwrap_or_default(), params) {
                ("waitForWindowUpdate", [_, millis]) => {
                    let most = Duration::from_millis(millis.as_u64().unwrap_or(0));
                    Ok(json!(tokio::time::timeout(most, device.changed.notified()).await.is_ok()))
                }
                (method, _) => device.change(|state| call(state, method, params, &mut finger)),
            };
            let mut reply = json!({"jsonrpc": "2.0", "id": request["id"]});
            match result {
                Ok(result) => reply["result"] = result,
                Err((code, message)) => reply["error"] = json!({"code": code, "message": message}),
            }
            terminal.print(&Output::ok(format!("{reply}\n"))).await?;
        }
    }
}

fn call(
    state: &mut State,
    method: &str,
    params: &[Value],
    finger: &mut Option<((i32, i32), Instant)>,
) -> Result<Value, Failure> {
    let numbers: Vec<i32> = params.iter().filter_map(Value::as_f64).map(|number| number as i32).collect();
    let injects = matches!(method, "injectInputEvent" | "swipe" | "pressKeyCode");
    if injects && state.conditions.forbids_input {
        return Err((
            -32001,
            "java.lang.SecurityException: Injecting input events requires INJECT_EVENTS permission",
        ));
    }
    Ok(match (method, &numbers[..]) {
        ("ping", []) => json!("pong"),
        ("deviceInfo", []) => json!({
            "currentPackageName": state.windows().iter().find(|window| window.is_active).map(|window| &window.package),
            "displayWidth": state.size().0,
            "displayHeight": state.size().1,
            "displayRotation": state.conditions.rotation,
            "screenOn": !state.conditions.asleep,
            "sdkInt": 34,
        }),
        ("dumpWindowHierarchy", [_]) if state.conditions.dump_fails => json!("<hierarchy rotation=\"0\" />"),
        ("dumpWindowHierarchy", [_]) => json!(view::android_xml(state, true)),
        ("objInfoOfAllInstances", []) => json!(view::with_emoji(state)),
        ("getLastToast", []) => json!(state.toast),
        ("clearLastToast", []) => json!(state.toast.take().and(None::<()>)),
        ("injectInputEvent", &[0, x, y, _]) => {
            *finger = Some(((x, y), Instant::now()));
            json!(!state.conditions.deaf)
        }
        ("injectInputEvent", &[1, x, y, _]) => json!(finger.take().is_some_and(|(from, since)| state.touch(
            from,
            (x, y),
            since.elapsed().as_millis() as u64
        ))),
        ("click", &[x, y, millis]) => json!(state.touch((x, y), (x, y), millis as u64)),
        ("swipe", &[x, y, to_x, to_y, steps]) => json!(state.touch((x, y), (to_x, to_y), steps as u64 * 5)),
        ("pressKeyCode", &[code, ..]) => json!(state.press(code as u32)),
        ("setText", []) => {
            let text = params.get(1).and_then(Value::as_str).ok_or((-32602, "method parameters invalid"))?;
            let field = state.focus.ok_or((-32001, "androidx.test.uiautomator.UiObjectNotFoundException"))?;
            if state.properties.get("log.tag.UiObject").is_none_or(|level| level != "S") {
                state.log('D', "UiObject", &format!("Setting text to '{text}'."));
            }
            json!(state.set_text(field, text))
        }
        ("takeScreenshot", [_, _]) if state.conditions.secure => Value::Null,
        ("takeScreenshot", [_, _]) => {
            let picture = view::picture(state, "jpg");
            json!(picture.chunks(57).map(|line| STANDARD.encode(line) + "\n").collect::<String>())
        }
        _ => return Err((-32601, "method not found")),
    })
}
