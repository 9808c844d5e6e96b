//! Everything that can be done to a device, and everything besides its screen that can be read.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tapwright_core::{Fault, FaultCode, FileId};
use tapwright_screen::Ref;

use crate::Chord;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Input {
    Tap {
        at: Spot,
        count: u8,
    },
    LongPress {
        at: Spot,
        duration_ms: u64,
    },
    Hover {
        at: Spot,
    },
    /// Press at `from`, move to `to`, let go.
    Swipe {
        from: Spot,
        to: Spot,
        duration_ms: Option<u64>,
    },
    /// By most of one screen. `Down` brings what is below into view.
    Scroll {
        direction: Direction,
        within: Option<Ref>,
    },
    /// Replaces the contents of `field`, or of the focused one, and reads them back.
    Type {
        field: Option<Ref>,
        text: String,
        submit: bool,
    },
    /// Sets each field in turn and reads it back. Any that can be refused up front is.
    Fill {
        fields: Vec<Field>,
    },
    PressKey(Chord),
    /// The address is as the caller gave it. The driver holds it to the policy.
    OpenPage {
        url: String,
        new_tab: bool,
    },
    Navigate(History),
    SwitchTab {
        tab: String,
    },
    CloseTab {
        tab: Option<String>,
    },
    AnswerDialog {
        accept: bool,
        text: Option<String>,
    },
    Upload {
        target: Option<Ref>,
        file: FileId,
    },
    Set(Settings),
    RunScript {
        script: String,
    },
    OpenApp {
        app: String,
    },
    CloseApp {
        app: String,
    },
    /// One APK, or the parts of a split one. It runs as a job.
    InstallApp {
        files: Vec<FileId>,
    },
    RemoveApp {
        app: String,
        data_only: bool,
    },
    SendSms {
        to: String,
        text: String,
    },
}

impl Input {
    /// Its refusal on a browser that has lost the page which the caller last saw, if it needs that page.
    pub fn refusal_without_page(&self) -> Option<Fault> {
        let needs_page = !matches!(self, Self::OpenPage { .. } | Self::Set(_));
        needs_page
            .then(|| FaultCode::StaleRef.because("The page is gone, so nothing was sent. Open it again."))
    }

    /// The refs that must hold before this is sent.
    pub fn refs(&self) -> Vec<Ref> {
        match self {
            Self::Tap { at, .. } | Self::LongPress { at, .. } | Self::Hover { at } => {
                Vec::from_iter(at.reference())
            }
            Self::Swipe { from, to, .. } => from.reference().into_iter().chain(to.reference()).collect(),
            Self::Scroll { within: target, .. }
            | Self::Type { field: target, .. }
            | Self::Upload { target, .. } => Vec::from_iter(*target),
            Self::Fill { fields } => fields.iter().map(|field| field.target).collect(),
            _ => Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Spot {
    Element(Ref),
    /// In the pixels of a plain screenshot of the device.
    Point {
        x: f64,
        y: f64,
    },
}

impl Spot {
    pub fn reference(self) -> Option<Ref> {
        match self {
            Self::Element(reference) => Some(reference),
            Self::Point { .. } => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub target: Ref,
    pub value: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Up,
    Down,
    Left,
    Right,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum History {
    Back,
    Forward,
    Reload,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    pub viewport: Option<Viewport>,
    pub touch: Option<bool>,
    pub color_scheme: Option<ColorScheme>,
    pub orientation: Option<Orientation>,
    pub location: Option<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Viewport {
    #[schemars(range(min = 200, max = 4096))]
    pub width: u32,
    #[schemars(range(min = 200, max = 4096))]
    pub height: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ColorScheme {
    Light,
    Dark,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Orientation {
    Portrait,
    Landscape,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Location {
    #[schemars(range(min = -90, max = 90))]
    pub latitude: f64,
    #[schemars(range(min = -180, max = 180))]
    pub longitude: f64,
}

/// A reading that the driver makes itself, since the element tree does not hold it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Query {
    Screenshot {
        of: Option<Ref>,
        full_page: bool,
    },
    /// All the text that a person could read there, answered as [`crate::Answer::Prose`].
    Text {
        of: Option<Ref>,
    },
    /// The newest entries that fit, or with `request` that one request's headers and bodies.
    Logs {
        source: Option<LogSource>,
        find: Option<String>,
        request: Option<String>,
    },
    Apps,
}

impl Query {
    pub fn refs(&self) -> Vec<Ref> {
        match self {
            Self::Screenshot { of, .. } | Self::Text { of } => Vec::from_iter(*of),
            Self::Logs { .. } | Self::Apps => Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LogSource {
    Console,
    Network,
}
