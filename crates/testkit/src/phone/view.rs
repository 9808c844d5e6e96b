//! Views, and the forms in which a phone reports them: XML and pictures.

use std::fmt::Write;

use serde_json::{Value, json};

use super::apps::Action;
use super::state::State;

#[derive(Clone)]
pub(super) struct Window {
    pub package: String,
    pub is_active: bool,
    pub root: View,
}

#[derive(Clone, Default)]
pub(super) struct View {
    pub class: &'static str,
    pub id: &'static str,
    pub text: String,
    pub description: String,
    pub hint: &'static str,
    /// Left, top, right and bottom.
    pub bounds: [i32; 4],
    pub action: Option<Action>,
    pub checked: Option<bool>,
    pub disabled: bool,
    pub focused: bool,
    pub password: bool,
    pub scrollable: bool,
    pub children: Vec<View>,
}

impl View {
    pub fn new(class: &'static str, bounds: [i32; 4]) -> Self {
        Self { class, bounds, ..Self::default() }
    }

    pub fn group(class: &'static str, bounds: [i32; 4], children: Vec<Self>) -> Self {
        Self { children, ..Self::new(class, bounds) }
    }

    pub fn text(text: &str, bounds: [i32; 4]) -> Self {
        Self { text: text.into(), ..Self::new("TextView", bounds) }
    }

    pub fn button(text: &str, bounds: [i32; 4], action: Action) -> Self {
        Self { class: "Button", ..Self::text(text, bounds).on_tap(action) }
    }

    pub fn id(self, id: &'static str) -> Self {
        Self { id, ..self }
    }

    pub fn on_tap(self, action: Action) -> Self {
        Self { action: Some(action), ..self }
    }

    pub fn contains(&self, (x, y): (i32, i32)) -> bool {
        let [left, top, right, bottom] = self.bounds;
        (left..right).contains(&x) && (top..bottom).contains(&y)
    }

    /// The view that takes a touch at this point.
    pub fn hit(&self, point: (i32, i32)) -> Option<&Self> {
        let inner = self
            .children
            .iter()
            .rev()
            .filter(|child| child.contains(point))
            .find_map(|child| child.hit(point));
        inner.or(self.action.as_ref().map(|_| self))
    }

    pub fn name(&self) -> String {
        let names = self.all().into_iter().flat_map(|view| [view.hint, &view.text, &view.description]);
        names.into_iter().find(|name| !name.is_empty()).unwrap_or_default().into()
    }

    /// This view and its descendants.
    pub fn all(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.children.iter().flat_map(Self::all)).collect()
    }
}

pub(super) fn escaped(text: &str) -> String {
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\n', "&#10;")];
    entities.iter().fold(text.to_owned(), |text, (letter, entity)| text.replace(*letter, entity))
}

fn is_emoji(letter: char) -> bool {
    letter.len_utf16() == 2
}

/// `uiautomator dump` gives the active window. u2.jar gives all, in no order, and spoils emoji.
pub(super) fn android_xml(state: &State, resident: bool) -> String {
    let mut xml = format!(
        "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?><hierarchy rotation=\"{}\">",
        state.conditions.rotation
    );
    for window in state.windows().iter().rev().filter(|window| resident || window.is_active) {
        write_node(&mut xml, &window.root, &window.package, 0, resident);
    }
    xml + "</hierarchy>"
}

fn write_node(xml: &mut String, view: &View, package: &str, index: usize, resident: bool) {
    let shown = |text: &str| match resident {
        true => escaped(text).replace(is_emoji, ".."),
        false => escaped(text)
            .chars()
            .map(|it| if is_emoji(it) { format!("&#{};", it as u32) } else { it.into() })
            .collect(),
    };
    let id = if view.id.is_empty() || view.id.contains(':') {
        view.id.into()
    } else {
        format!("{package}:id/{}", view.id)
    };
    let ([left, top, right, bottom], clickable) = (view.bounds, view.action.is_some());
    let _ = write!(
        xml,
        "<node index=\"{index}\" text=\"{}\" resource-id=\"{id}\" class=\"{}{}\" package=\"{package}\" \
         content-desc=\"{}\" checkable=\"{}\" checked=\"{}\" clickable=\"{clickable}\" enabled=\"{}\" \
         focusable=\"{clickable}\" focused=\"{}\" scrollable=\"{}\" long-clickable=\"false\" password=\"{}\" \
         selected=\"false\" {}bounds=\"[{left},{top}][{right},{bottom}]\" drawing-order=\"{}\" hint=\"{}\">",
        shown(&view.text),
        if view.class.contains('.') { "" } else { "android.widget." },
        view.class,
        shown(&view.description),
        view.checked.is_some(),
        view.checked == Some(true),
        !view.disabled,
        view.focused,
        view.scrollable,
        view.password,
        if resident { "visible-to-user=\"true\" " } else { "" },
        index + 1,
        view.hint,
    );
    for (index, child) in view.children.iter().enumerate() {
        write_node(xml, child, package, index, resident);
    }
    xml.push_str("</node>");
}

/// The views whose words have emoji, as `objInfoOfAllInstances` reports them.
pub(super) fn with_emoji(state: &State) -> Vec<Value> {
    let windows = state.windows();
    let views = windows.iter().flat_map(|window| window.root.all());
    let info = |view: &View| {
        let [left, top, right, bottom] = view.bounds;
        let bounds = json!({"left": left, "top": top, "right": right, "bottom": bottom});
        json!({"text": view.text, "contentDescription": null, "bounds": bounds, "visibleBounds": bounds})
    };
    views.filter(|view| view.text.contains(is_emoji)).map(info).collect()
}

/// The screen as coloured boxes, in the format with this file extension. Only "Sign in" is red.
pub(super) fn picture(state: &State, extension: &str) -> Vec<u8> {
    let (width, height) = (state.size().0 as usize, state.size().1 as usize);
    let mut pixels = vec![0; width * height * 3];
    let is_seen =
        |window: &&Window| !(state.conditions.asleep || state.conditions.secure && window.is_active);
    for window in state.windows().iter().rev().filter(is_seen) {
        for view in window.root.all() {
            let (colour, inset) = match view {
                View { id: "sign_in", .. } => ([230, 20, 20], 6),
                View { checked: Some(true), .. } => ([40, 170, 90], 6),
                View { action: Some(_), .. } => ([205, 220, 245], 6),
                View { class: "TextView" | "Switch", .. } => ([110, 115, 125], 20),
                _ if std::ptr::eq(view, &window.root) => ([250, 250, 250], 0),
                _ => continue,
            };
            let [left, top, right, bottom] = view.bounds.map(|edge| edge as usize);
            let line = colour.repeat(right.min(width).saturating_sub(left + 2 * inset));
            for row in top + inset..bottom.min(height).saturating_sub(inset) {
                pixels[(row * width + left + inset) * 3..][..line.len()].copy_from_slice(&line);
            }
        }
    }
    // Encoding to a file runs in the image crate, which is optimised even in a debug build.
    let file =
        tempfile::Builder::new().suffix(&format!(".{extension}")).tempfile().expect("a temporary file");
    image::save_buffer(file.path(), &pixels, width as u32, height as u32, image::ColorType::Rgb8)
        .expect("it encodes");
    std::fs::read(file.path()).expect("it was just written")
}
