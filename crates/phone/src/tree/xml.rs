//! The walk that both systems' XML shares.

use compact_str::CompactString;
use quick_xml::events::{BytesStart, Event};

use super::Element;

/// Deeper than any real screen, and shallow enough that climbing the tree is always quick.
const MOST_DEPTH: usize = 1000;

/// The elements of a document, in its order. `read` is given each tag and the element that it is in,
/// and answers nothing for a tag that only wraps.
pub(crate) fn elements(
    xml: &str,
    mut read: impl FnMut(&BytesStart, Option<&Element>) -> Option<Element>,
) -> Result<Vec<Element>, String> {
    let mut reader = quick_xml::Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let (mut elements, mut open) = (Vec::<Element>::new(), Vec::<Option<usize>>::new());
    loop {
        match reader.read_event().map_err(|error| format!("its XML is damaged ({error})"))? {
            Event::Start(_) if open.len() > MOST_DEPTH => {
                return Err(format!("it nests more than {MOST_DEPTH} deep"));
            }
            Event::Start(tag) => {
                let element = read(&tag, open.last().copied().flatten().map(|parent| &elements[parent]));
                open.push(element.is_some().then_some(elements.len()));
                elements.extend(element);
            }
            Event::End(_) => {
                if let Some(closed) = open.pop().flatten() {
                    elements[closed].end = elements.len();
                }
                if open.is_empty() {
                    return Ok(elements);
                }
            }
            Event::Eof => return Err("its XML is cut short".into()),
            _ => {}
        }
    }
}

/// Calls `take` with each attribute's name and its value, still escaped.
pub(crate) fn attributes(tag: &BytesStart, mut take: impl FnMut(&str, &str)) {
    tag.attributes()
        .with_checks(false)
        .flatten()
        .for_each(|attribute| take(attribute.key.0, &attribute.value));
}

pub(crate) fn unescaped(value: &str) -> CompactString {
    quick_xml::escape::unescape(value).map_or_else(|_| value.into(), CompactString::from)
}

/// A copy of one element and its descendants that stands alone.
pub(crate) fn subtree(elements: &[Element], root: usize) -> Vec<Element> {
    let rebased = |element: &Element| Element { end: element.end - root, ..element.clone() };
    elements[root..elements[root].end].iter().map(rebased).collect()
}

/// The indexes of the siblings from `first` on, up to `end`.
pub(crate) fn siblings(elements: &[Element], first: usize, end: usize) -> impl Iterator<Item = usize> {
    let within = move |index: usize| (index < end).then_some(index);
    std::iter::successors(within(first), move |&index| within(elements[index].end))
}
