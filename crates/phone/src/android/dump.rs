//! Android's XML dumps, from `uiautomator dump` and from u2.jar.

use compact_str::CompactString;
use quick_xml::events::BytesStart;
use tapwright_screen::{Bounds, Screen, States};

use crate::tree::{Area, Display, Element, Layer, NOWHERE, Reading, Window, xml};

pub(super) const SYSTEM_UI: &str = "com.android.systemui";

/// The windows of one dump, each with its package.
pub(super) struct Dump {
    pub rotation: u8,
    pub windows: Vec<(CompactString, Vec<Element>)>,
}

/// The screen that a saved dump shows, taking its largest window for the display and the app.
pub fn screen_from_xml(text: &str) -> Result<Screen, String> {
    let dump = Dump::parse(text)?;
    let (app, elements) = dump
        .windows
        .iter()
        .max_by_key(|(_, elements)| elements[0].bounds.area())
        .ok_or("it has no windows")?;
    let Bounds { left, top, right, bottom } = elements[0].bounds;
    let size = (right.saturating_add(left), bottom.saturating_add(top));
    let display = Display { app: app.to_string(), size, ..Display::default() };
    Ok(dump.into_reading(display, "", None).screen)
}

impl Dump {
    /// Some phones print warnings before the XML, and all print a line after it.
    pub fn parse(text: &str) -> Result<Self, String> {
        let start =
            text.find("<hierarchy").ok_or_else(|| format!("it said {}", super::adb::complaint(text)))?;
        let (mut rotation, mut roots) = (0, Vec::new());
        let elements = xml::elements(&text[start..], |tag, parent| {
            if tag.name().0 == "hierarchy" {
                xml::attributes(tag, |name, value| {
                    rotation = if name == "rotation" { value.parse().unwrap_or(0) } else { rotation }
                });
                return None;
            } else if parent.is_none() {
                let (mut package, mut is_main) = (CompactString::default(), true);
                xml::attributes(tag, |name, value| match name {
                    "package" => package = value.into(),
                    "display-id" => is_main = value == "0",
                    _ => {}
                });
                roots.push(is_main.then_some(package));
            }
            Some(element(tag, parent))
        })?;
        let windows = xml::siblings(&elements, 0, elements.len()).zip(roots);
        let windows = windows.filter_map(|(root, package)| Some((package?, xml::subtree(&elements, root))));
        Ok(Self { rotation, windows: windows.collect() })
    }

    /// `keyboard_app` names the keyboard's window. Where the dump cannot have one, `keyboard` is its place.
    pub fn into_reading(self, display: Display, keyboard_app: &str, keyboard: Option<Bounds>) -> Reading {
        let (width, height) = display.size;
        let place = |(package, elements): (CompactString, Vec<Element>)| {
            let bounds = elements[0].bounds;
            let is_strip = bounds.height() <= height / 8 && bounds.width() >= width * 3 / 4
                || bounds.width() <= width / 8 && bounds.height() >= height * 3 / 4;
            let is_inset = bounds.width() < width - width / 50 && bounds.height() < height - height / 8;
            let is_keyboard = package == keyboard_app || elements.iter().any(|it| it.id == "inputArea");
            let layer = match package == display.app {
                true if is_inset && elements.iter().any(|it| it.tappable) && elements.len() > 1 => {
                    Layer::Dialog
                }
                true => Layer::App,
                false if is_keyboard => Layer::Keyboard,
                false if is_strip => Layer::Bar,
                false if package == SYSTEM_UI || is_inset => Layer::Overlay,
                false => Layer::App,
            };
            // Another app's window can span the display, and take touches only where it shows something.
            let covers = if package == display.app { bounds } else { shown(&elements) };
            Window { layer, covers, elements }
        };
        let mut windows: Vec<Window> = self.windows.into_iter().map(place).collect();
        let stand_in = |bounds| Window {
            layer: Layer::Keyboard,
            covers: bounds,
            elements: vec![Element { end: 1, bounds, ..Element::default() }],
        };
        windows.extend(keyboard.map(stand_in));
        for window in
            windows.iter_mut().filter(|window| window.layer == Layer::Keyboard && window.covers.area() == 0)
        {
            window.covers = window.elements[0].bounds.within(&Bounds {
                left: 0,
                top: height / 2,
                right: width,
                bottom: height,
            });
        }
        Reading::new(display, windows)
    }
}

/// The smallest box around all that can be read or tapped.
fn shown(elements: &[Element]) -> Bounds {
    let shows =
        |element: &&Element| element.tappable || !element.text.is_empty() || !element.description.is_empty();
    let around = |one: Bounds, two: Bounds| Bounds {
        left: one.left.min(two.left),
        top: one.top.min(two.top),
        right: one.right.max(two.right),
        bottom: one.bottom.max(two.bottom),
    };
    elements
        .iter()
        .filter(shows)
        .map(|element| element.bounds)
        .filter(|it| it.area() > 0)
        .reduce(around)
        .unwrap_or(NOWHERE)
}

/// Reads `[left,top][right,bottom]` at the start of some text.
pub(super) fn bounds(text: &str) -> Option<Bounds> {
    let mut edges = text.split(['[', ']', ',']).filter(|part| !part.is_empty()).map(str::parse);
    let mut edge = || edges.next()?.ok();
    Some(Bounds { left: edge()?, top: edge()?, right: edge()?, bottom: edge()? })
}

fn element(tag: &BytesStart, parent: Option<&Element>) -> Element {
    let mut element = Element::default();
    let (mut checkable, mut visible) = (false, true);
    xml::attributes(tag, |name, value| match (name, value) {
        (_, "") => {}
        ("text", _) => element.text = xml::unescaped(value),
        ("content-desc", _) => element.description = xml::unescaped(value),
        ("hint", _) => element.hint = xml::unescaped(value),
        ("enabled", "false") => element.states |= States::DISABLED,
        ("visible-to-user" | "displayed", "false") => visible = false,
        (_, "false") => {}
        ("resource-id", _) => {
            element.id = xml::unescaped(value.rsplit_once(":id/").map_or(value, |(_, id)| id))
        }
        ("class", _) => element.role = role(value.rsplit_once('.').map_or(value, |(_, class)| class)),
        ("bounds", _) => element.bounds = bounds(value).unwrap_or(NOWHERE),
        ("drawing-order", _) => element.drawing_order = value.parse().unwrap_or(0),
        ("clickable" | "long-clickable", _) => element.tappable = true,
        ("focusable", _) => element.focusable = true,
        ("checkable", _) => checkable = true,
        ("checked", _) => element.states |= States::CHECKED,
        ("focused", _) => element.states |= States::FOCUSED,
        ("selected", _) => element.states |= States::SELECTED,
        ("scrollable", _) => element.states |= States::SCROLLABLE,
        ("password", _) => element.states |= States::PASSWORD,
        _ => {}
    });
    if element.role == "textbox" || element.states.contains(States::PASSWORD) {
        (element.role, element.states) = ("textbox", element.states | States::EDITABLE);
    } else if checkable && !matches!(element.role, "switch" | "radio") {
        element.role = "checkbox";
    }
    // These lists take the taps for their rows, which therefore do not call themselves clickable.
    element.tappable =
        element.role != "list" && (element.tappable || parent.is_some_and(|parent| parent.role == "list"));
    if !visible {
        element.bounds = NOWHERE;
    }
    element
}

fn role(class: &str) -> &'static str {
    match class {
        "ImageView" => "image",
        "Switch" | "SwitchCompat" | "ToggleButton" => "switch",
        "RadioButton" => "radio",
        "SeekBar" | "RatingBar" => "slider",
        "ProgressBar" => "progressbar",
        "Spinner" => "combobox",
        "ListView" | "GridView" | "ExpandableListView" => "list",
        _ if class.ends_with("EditText") || class.ends_with("AutoCompleteTextView") => "textbox",
        _ => "",
    }
}
