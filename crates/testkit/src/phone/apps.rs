//! The phone's apps and system windows, laid out from its state.

use super::state::State;
use super::view::{View, Window};

pub const LAUNCHER: &str = "com.android.launcher3";
pub const SETTINGS: &str = "com.android.settings";
pub const MESSAGES: &str = "com.google.android.apps.messaging";
pub const CAMERA: &str = "com.android.camera2";
pub const BROWSER: &str = "com.android.chrome";
/// A sign-in form. It also opens `acme:` links.
pub const LOGIN: &str = "com.example.login";
/// Rows named "Item 1" and so on, each with a Delete button.
pub const LIST: &str = "com.example.longlist";
pub(super) const SYSTEM: &str = "com.android.systemui";
pub(super) const KEYBOARD: &str = "com.android.inputmethod.latin";

pub(super) const APPS: [(&str, &str); 6] = [
    (SETTINGS, "Settings"),
    (MESSAGES, "Messages"),
    (CAMERA, "Camera"),
    (BROWSER, "Chrome"),
    (LOGIN, "Login"),
    (LIST, "Long list"),
];
const STATUS_HEIGHT: i32 = 48;
pub(super) const CONTENT_TOP: i32 = 128;
pub(super) const ROW_HEIGHT: i32 = 100;

#[derive(Clone, Debug)]
pub(super) enum Action {
    Nothing,
    Open(&'static str),
    Page(Option<&'static str>),
    Focus(&'static str),
    Toggle(&'static str),
    Dialog(Option<String>),
    SignIn,
    Send,
}

/// Top window first. As on Android, nothing beneath a modal window is reported.
pub(super) fn windows(state: &State) -> Vec<Window> {
    let ((width, height), conditions) = (state.size(), &state.conditions);
    let window = |package: &str, bounds, is_active, children| Window {
        package: package.into(),
        is_active,
        root: View::group("FrameLayout", bounds, children),
    };
    let clock = View::text(&clock(state), [16, 0, 120, STATUS_HEIGHT]).id("clock");
    let battery = View {
        description: "Battery 80 percent.".into(),
        ..View::new("ImageView", [width - 60, 0, width, STATUS_HEIGHT])
    };
    if conditions.locked {
        let prompt = View::text("Enter PIN", [0, 300, width, 400]).id("keyguard_message_area");
        let digit = View::button("1", [0, 400, 200, 600], Action::Nothing).id("key1");
        return vec![window(SYSTEM, [0, 0, width, height], true, vec![clock, prompt, digit])];
    }
    let mut windows = Vec::new();
    if let Some(text) = &conditions.banner {
        let bounds = [0, STATUS_HEIGHT, width, 340];
        windows.push(window(SYSTEM, bounds, false, vec![View::button(text, bounds, Action::Nothing)]));
    }
    windows.push(window(SYSTEM, [0, 0, width, STATUS_HEIGHT], false, vec![clock, battery]));
    if state.shows_keyboard() {
        let bounds = [0, state.keyboard_top(), width, height];
        windows.push(window(KEYBOARD, bounds, false, vec![View::button("q", bounds, Action::Nothing)]));
    }
    let app = &state.record.foreground;
    windows.push(match &conditions.dialog {
        Some(title) => window(
            app,
            [60, 260, width - 60, 560],
            true,
            vec![
                View::text(title, [80, 280, width - 80, 380]).id("android:id/alertTitle"),
                View::button("Cancel", [80, 440, 300, 540], Action::Dialog(None)).id("android:id/button2"),
                View::button("OK", [320, 440, 540, 540], Action::Dialog(None)).id("android:id/button1"),
            ],
        ),
        None => {
            // Real apps bury their content under layouts that say nothing.
            let bury = |inner, _| vec![View::group("LinearLayout", [0, 0, width, height], inner)];
            window(app, [0, 0, width, height], true, (0..3).fold(content(state), bury))
        }
    });
    windows
}

fn clock(state: &State) -> String {
    format!("9:{:02}", state.conditions.minute % 60)
}

fn content(state: &State) -> Vec<View> {
    let (app, (width, height)) = (state.record.foreground.as_str(), state.size());
    let slot = |index: usize| {
        let top = CONTENT_TOP + index as i32 * ROW_HEIGHT;
        [0, top, width, top + ROW_HEIGHT]
    };
    let label = APPS.iter().find(|(package, _)| *package == app).map_or(app, |(_, label)| label);
    let (title, views) = match app {
        LAUNCHER => {
            let apps = APPS.iter().filter(|(package, _)| state.record.installed.contains(*package));
            let icon =
                |(index, &(package, label))| View::text(label, slot(index)).on_tap(Action::Open(package));
            (clock(state), apps.enumerate().map(icon).collect())
        }
        SETTINGS => (state.page.unwrap_or(label).into(), settings(state, slot)),
        LOGIN => ("Sign in to Acme".into(), login(state, slot)),
        MESSAGES => (format!("Conversation {}", state.recipient), messages(state, slot)),
        LIST => (label.into(), vec![list(state)]),
        BROWSER => {
            let url = state.record.urls.last().map_or("", String::as_str);
            let page = View::text(state.page_text.as_deref().unwrap_or("No internet"), slot(1));
            (
                label.into(),
                vec![
                    View::text(url, slot(0)).id("url_bar"),
                    View::group("android.webkit.WebView", [0, slot(1)[1], width, height], vec![page]),
                ],
            )
        }
        CAMERA => (
            label.into(),
            vec![View {
                description: "Shutter".into(),
                ..View::new("ImageButton", slot(3)).on_tap(Action::Nothing)
            }],
        ),
        _ => (label.into(), Vec::new()),
    };
    [View::text(title.trim(), [0, STATUS_HEIGHT, width, CONTENT_TOP]).id("title")]
        .into_iter()
        .chain(views)
        .collect()
}

fn settings(state: &State, slot: impl Fn(usize) -> [i32; 4]) -> Vec<View> {
    let switch = |name| (name, "", Action::Toggle(name));
    let page = |name, summary| (name, summary, Action::Page(Some(name)));
    let back = ("Navigate up", "", Action::Page(None));
    let rows = match state.page {
        None => vec![
            page("Network & internet", "Wi-Fi, hotspot"),
            page("Display", "Dark theme, font size"),
            switch("Airplane mode"),
            page("About phone", "Test Phone"),
            ("Reset options", "", Action::Dialog(Some("Erase all data?".into()))),
        ],
        Some("Network & internet") => vec![back, switch("Wi-Fi"), switch("Hotspot")],
        Some("Display") => vec![back, switch("Dark theme")],
        Some(_) => vec![back, ("Android version", "14", Action::Nothing)],
    };
    let row = |(index, (title, summary, action)): (usize, (&str, &str, Action))| {
        let [left, top, right, bottom] = slot(index);
        let mut parts = vec![View::text(title, [32, top, right - 140, top + 56]).id("android:id/title")];
        if !summary.is_empty() {
            parts.push(View::text(summary, [32, top + 56, right - 140, bottom]).id("android:id/summary"));
        }
        if let Action::Toggle(name) = action {
            let checked = Some(state.record.checked.contains(name));
            parts.push(View { checked, ..View::new("Switch", [right - 130, top, right - 20, bottom]) });
        }
        View::group("LinearLayout", [left, top, right, bottom], parts).on_tap(action)
    };
    let search = state.page.is_none().then(|| field(state, "search", "Search settings", slot(5)));
    rows.into_iter().enumerate().map(row).chain(search).collect()
}

fn field(state: &State, id: &'static str, hint: &'static str, bounds: [i32; 4]) -> View {
    let (held, password) = (state.record.texts.get(id).map_or("", String::as_str), id == "password");
    let text = match held {
        "" => hint.into(),
        _ if password => "•".repeat(held.encode_utf16().count()),
        _ => held.into(),
    };
    let focused = state.focus == Some(id);
    View { text, hint, password, focused, ..View::new("EditText", bounds).id(id).on_tap(Action::Focus(id)) }
}

fn login(state: &State, slot: impl Fn(usize) -> [i32; 4]) -> Vec<View> {
    let (width, height) = state.size();
    // The logo makes way for the keyboard, which moves every field.
    let logo = usize::from(!state.shows_keyboard() && height > width);
    let slot = |index: usize| slot(index + logo);
    let half = |index, side: i32| [side * width / 2, slot(index)[1], (side + 1) * width / 2, slot(index)[3]];
    let remember = View::button("Remember me", slot(3), Action::Toggle("Remember me"));
    vec![
        field(state, "email", "Email", slot(0)),
        field(state, "password", "Password", slot(1)),
        field(state, "code", "Code", half(2, 0)),
        field(state, "phone", "Phone", half(2, 1)),
        View { class: "CheckBox", checked: Some(state.record.checked.contains("Remember me")), ..remember },
        View { disabled: true, ..View::button("Use a passkey", half(4, 0), Action::Nothing) },
        View::button("Sign in", half(4, 1), Action::SignIn).id("sign_in"),
        View::button("Help", [0, height - 90, width, height], Action::Nothing),
    ]
}

fn messages(state: &State, slot: impl Fn(usize) -> [i32; 4]) -> Vec<View> {
    let conversation: Vec<_> = state.record.sms.iter().filter(|sms| sms.to == state.recipient).collect();
    let recent = &conversation[conversation.len().saturating_sub(3)..];
    let lines = recent.iter().flat_map(|sms| [sms.text.as_str(), if sms.sent { "Sent" } else { "Not sent" }]);
    let mut views: Vec<_> = lines.enumerate().map(|(index, line)| View::text(line, slot(index))).collect();
    let (width, bottom) =
        (state.size().0, if state.shows_keyboard() { state.keyboard_top() } else { state.size().1 });
    views.push(field(state, "message", "Text message", [0, bottom - 100, width - 120, bottom]));
    let send =
        View::new("ImageButton", [width - 120, bottom - 100, width, bottom]).id("send_message_button_icon");
    views.push(View { description: "Send SMS".into(), ..send.on_tap(Action::Send) });
    views
}

fn list(state: &State) -> View {
    let ((width, height), conditions) = (state.size(), &state.conditions);
    let row = |index: i32| {
        let (top, tall) = match conditions.dense {
            true => (CONTENT_TOP + index % (height - CONTENT_TOP), 1),
            false => (CONTENT_TOP + index * ROW_HEIGHT - conditions.list_offset, ROW_HEIGHT),
        };
        let (top, bottom, name) =
            (top.max(CONTENT_TOP), (top + tall).min(height), format!("Item {}", index + 1));
        (top < bottom).then(|| {
            // It lies over the middle of the row, where a careless tap on the row would go.
            let delete = View::button(
                "Delete",
                [width / 2 - 60, top, width / 2 + 100, bottom],
                Action::Dialog(Some(format!("Delete {name}?"))),
            );
            let label = View::group(
                "FrameLayout",
                [0, top, 280, bottom],
                vec![View::text(&name, [32, top, 280, bottom])],
            );
            let parts = vec![View::new("ImageView", [0, top, 32, bottom]), label, delete];
            View::group("LinearLayout", [0, top, width, bottom], parts).on_tap(Action::Dialog(Some(name)))
        })
    };
    let rows = (0..conditions.list_rows).filter_map(row).collect();
    let list =
        View::group("androidx.recyclerview.widget.RecyclerView", [0, CONTENT_TOP, width, height], rows);
    View { scrollable: true, ..list.id("list") }
}
