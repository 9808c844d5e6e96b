//! The two names that a snapshot hands out and a caller hands back.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::{Key, Screen};

/// Names one element with its meaning, such as `e41`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Ref(pub(crate) u64);

impl FromStr for Ref {
    type Err = String;

    /// Models copy a ref with its brackets or in capitals often enough to accept both.
    fn from_str(text: &str) -> Result<Self, String> {
        let digits = text.trim().trim_matches(['[', ']']).strip_prefix(['e', 'E']);
        let number = digits.and_then(|digits| digits.parse().ok());
        number.map(Self).ok_or_else(|| format!("ref {text:?} is not one from a snapshot, such as \"e12\""))
    }
}

impl fmt::Display for Ref {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "e{}", self.0)
    }
}

/// Where a snapshot that did not fit goes on. It names an element, so insertions do not shift it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Cursor {
    document: u16,
    key: Key,
}

impl Cursor {
    pub(crate) fn at(screen: &Screen, index: usize) -> Self {
        Self { document: screen.document as u16, key: screen.nodes[index].key }
    }

    /// The index to go on from, unless the page has changed under the cursor.
    pub fn index_in(self, screen: &Screen) -> Option<usize> {
        let index = screen.nodes.iter().position(|node| node.key == self.key)?;
        (Self::at(screen, index) == self).then_some(index)
    }
}

impl FromStr for Cursor {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = || {
            let (document, key) = text.trim().split_once('-')?;
            let key = Key(u64::from_str_radix(key, 16).ok()?);
            Some(Self { document: u16::from_str_radix(document, 16).ok()?, key })
        };
        parse().ok_or_else(|| format!("cursor {text:?} is not one from a snapshot"))
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:x}-{:x}", self.document, self.key.0)
    }
}

macro_rules! json_strings {
    ($($name:ident),*) => {$(
        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }

        impl From<$name> for String {
            fn from(value: $name) -> Self {
                value.to_string()
            }
        }

        impl JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({"type": "string"})
            }
        }
    )*};
}

json_strings!(Ref, Cursor);
