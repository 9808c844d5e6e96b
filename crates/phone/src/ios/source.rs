//! WebDriverAgent's XML page source. Its bounds are in points.

use quick_xml::events::BytesStart;
use tapwright_screen::{Bounds, Screen, States};

use crate::tree::{Area, Display, Element, Layer, NOWHERE, Reading, Window, xml};

/// The screen that a saved page source shows.
pub fn screen_from_xml(text: &str) -> Result<Screen, String> {
    let (windows, size) = windows(text)?;
    let app = windows[0].elements[0].id.to_string();
    Ok(Reading::new(Display { app, size, ..Display::default() }, windows).screen)
}

/// The app's own tree and then the parts of it that lie over the rest, and the size of the screen.
pub(super) fn windows(text: &str) -> Result<(Vec<Window>, (i32, i32)), String> {
    let (mut layers, mut whole) = (Vec::new(), NOWHERE);
    let mut elements = xml::elements(text, |tag, parent| {
        let kind = tag.name().0.strip_prefix("XCUIElementType")?;
        let (element, frame) = element(tag, kind, parent);
        whole = if parent.is_none() { frame } else { whole };
        let layer = match kind {
            "Alert" | "Sheet" => Some(Layer::Dialog),
            "Keyboard" => Some(Layer::Keyboard),
            "StatusBar" => Some(Layer::Bar),
            // Lists scroll on beneath these.
            "NavigationBar" | "TabBar" | "Toolbar" => Some(Layer::App),
            _ => None,
        };
        layers.push(layer.filter(|_| element.bounds.area() > 0 && element.bounds != whole));
        Some(element)
    })?;
    if elements.is_empty() || whole.area() == 0 {
        return Err("it shows no app".into());
    }
    let mut lifted = Vec::new();
    for (index, layer) in layers.into_iter().enumerate() {
        let (covers, end) = (elements[index].bounds, elements[index].end);
        if let Some(layer) = layer.filter(|_| covers.area() > 0) {
            lifted.push(Window { layer, covers, elements: xml::subtree(&elements, index) });
            elements[index..end].iter_mut().for_each(|element| element.bounds = NOWHERE);
        }
    }
    lifted.insert(0, Window { layer: Layer::App, covers: whole, elements });
    Ok((lifted, (whole.right, whole.bottom)))
}

/// An element, and its frame even if it cannot be seen.
fn element(tag: &BytesStart, kind: &str, parent: Option<&Element>) -> (Element, Bounds) {
    let (mut element, mut frame, mut visible) = (Element::default(), [0; 4], true);
    xml::attributes(tag, |name, value| match name {
        "name" => element.id = xml::unescaped(value),
        "label" if kind != "Application" => element.description = xml::unescaped(value),
        "value" => element.text = xml::unescaped(value),
        "placeholderValue" => element.hint = xml::unescaped(value),
        "enabled" => element.states.set(States::DISABLED, value == "false"),
        "visible" => visible = value != "false",
        _ => {
            if let Some(place) = ["x", "y", "width", "height"].iter().position(|part| *part == name) {
                frame[place] = value.parse::<f64>().unwrap_or(0.0).clamp(-1e6, 1e6) as i32;
            }
        }
    });
    let [left, top, width, height] = frame;
    let frame = Bounds { left, top, right: left + width, bottom: top + height };
    element.bounds = if visible { frame } else { NOWHERE };
    let inside = |role| parent.is_some_and(|parent| parent.role == role);
    let (role, tappable, states) = match kind {
        // A switch holds another, which is its knob.
        "Switch" if inside("switch") => return (Element::default(), frame),
        "Button" if element.id == "chevron" => return (Element::default(), frame),
        "Switch" | "Toggle" => {
            ("switch", true, if element.text == "1" { States::CHECKED } else { States::empty() })
        }
        "TextView" if inside("link") => ("", false, States::empty()),
        "TextField" | "SearchField" | "TextView" => ("textbox", true, States::EDITABLE),
        "SecureTextField" => ("textbox", true, States::EDITABLE | States::PASSWORD),
        "Table" | "CollectionView" | "ScrollView" | "WebView" => ("", false, States::SCROLLABLE),
        "Slider" | "PickerWheel" => ("slider", true, States::empty()),
        "Link" => ("link", true, States::empty()),
        "Button" | "Tab" if element.text == "1" => ("", true, States::SELECTED),
        "Button" | "Cell" | "Icon" | "MenuItem" | "Tab" => ("", true, States::empty()),
        "Image" => ("image", false, States::empty()),
        "ActivityIndicator" | "ProgressIndicator" => ("progressbar", false, States::empty()),
        _ => ("", false, States::empty()),
    };
    // There the value is a state, or repeats what the children say.
    if role == "switch" || kind == "Cell" || states == States::SELECTED {
        element.text.clear();
    } else if !states.contains(States::EDITABLE) && role != "slider" && !element.description.is_empty() {
        std::mem::swap(&mut element.text, &mut element.description);
    }
    (Element { role, tappable, states: element.states | states, ..element }, frame)
}
