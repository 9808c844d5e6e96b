//! Where to touch so that the touch reaches one element and no other.

use tapwright_core::{Fault, FaultCode};
use tapwright_screen::{Bounds, States, quoted};

use super::{Element, Layer, Reading, xml};

pub(crate) type Point = (i32, i32);

/// Places across an element in hundredths, from the middle outwards.
const PLACES: [i32; 7] = [50, 30, 70, 15, 85, 5, 95];

pub(crate) trait Area: Sized {
    fn width(&self) -> i32;
    fn height(&self) -> i32;
    fn holds(&self, point: Point) -> bool;
    fn at(&self, across: i32, down: i32) -> Point;
    fn within(&self, other: &Self) -> Self;

    fn area(&self) -> i64 {
        i64::from(self.width()) * i64::from(self.height())
    }
}

impl Area for Bounds {
    fn width(&self) -> i32 {
        self.right.saturating_sub(self.left).max(0)
    }

    fn height(&self) -> i32 {
        self.bottom.saturating_sub(self.top).max(0)
    }

    fn holds(&self, (x, y): Point) -> bool {
        (self.left..self.right).contains(&x) && (self.top..self.bottom).contains(&y)
    }

    /// The point that is so many hundredths across and down.
    fn at(&self, across: i32, down: i32) -> Point {
        (self.left + self.width() * across / 100, self.top + self.height() * down / 100)
    }

    fn within(&self, other: &Self) -> Self {
        Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        }
    }
}

/// Whether `other` is drawn after `target`, which it is not an ancestor of.
fn is_above(elements: &[Element], other: usize, target: usize) -> bool {
    let mut parent = 0;
    while parent != target {
        let branch = |of: usize| {
            xml::siblings(elements, parent + 1, elements[parent].end).find(|&child| of < elements[child].end)
        };
        match (branch(other), branch(target)) {
            (Some(one), Some(two)) if one == two => parent = one,
            (Some(one), Some(two)) => {
                return (elements[one].drawing_order, one) > (elements[two].drawing_order, two);
            }
            _ => break,
        }
    }
    true
}

impl Reading {
    pub fn whole(&self) -> Bounds {
        Bounds { left: 0, top: 0, right: self.display.size.0, bottom: self.display.size.1 }
    }

    /// The part of a node that is on the screen and above the keyboard.
    pub fn exposed(&self, index: usize) -> Bounds {
        let mut bounds = self.node(index).bounds.unwrap_or(self.whole()).within(&self.whole());
        for keyboard in self.windows.iter().filter(|window| window.layer == Layer::Keyboard) {
            bounds.bottom = bounds.bottom.min(keyboard.covers.top);
        }
        bounds
    }

    /// The window above a node's own that takes touches at this point, as a fault.
    pub fn obstacle(&self, index: usize, point: Point) -> Option<Fault> {
        let own = index.checked_sub(1).map(|index| self.origins[index].0)?;
        let above = self.windows[..own]
            .iter()
            .find(|window| window.layer == Layer::Dialog || window.covers.holds(point))?;
        Some(FaultCode::ClickIntercepted.because(match above.layer {
            Layer::Keyboard => {
                "The keyboard covers the target. Close it (press_key Back on Android), or scroll."
            }
            Layer::Dialog => "A dialog is in front of the target. Answer it first.",
            Layer::Bar => "A system bar covers the target. Scroll it into the open.",
            Layer::Overlay | Layer::App => {
                "Another window covers the target. Dismiss it, or wait until it has gone."
            }
        }))
    }

    /// A point from which to drag the node. A list takes a drag that starts on any of its rows.
    pub fn grip(&self, index: usize) -> Result<Point, Fault> {
        let (exposed, is_list) = (self.exposed(index), self.node(index).is(States::SCROLLABLE));
        match exposed.at(50, 50) {
            middle if is_list && exposed.area() > 0 => self.obstacle(index, middle).map_or(Ok(middle), Err),
            _ => self.aim(index),
        }
    }

    /// A point of the node that nothing else takes.
    pub fn aim(&self, index: usize) -> Result<Point, Fault> {
        let (window, target) = self.origins[index - 1];
        let elements = &self.windows[window].elements;
        let bounds = elements[target].bounds.within(&self.whole());
        if self.node(index).is(States::DISABLED) {
            return Err(FaultCode::ElementDisabled.because("The target is disabled."));
        } else if bounds.area() == 0 {
            return Err(FaultCode::ElementOffscreen.because("The target is off the screen. Scroll to it."));
        }
        // On an iPhone a switch spans its row, and only its end toggles.
        let is_wide_switch = elements[target].role == "switch" && bounds.width() > 3 * bounds.height();
        let knob = is_wide_switch.then(|| (bounds.right - bounds.height() * 3 / 4, bounds.at(0, 50).1));
        let grid = PLACES.iter().flat_map(|&down| PLACES.map(|across| bounds.at(across, down)));
        let open: Vec<Point> =
            knob.into_iter().chain(grid).filter(|&point| self.obstacle(index, point).is_none()).collect();

        let is_rival = |&other: &usize| {
            let (element, encloses) = (&elements[other], (other..elements[other].end).contains(&target));
            // A child that fills the target is how the target takes its taps.
            let stands_in = (target..elements[target].end).contains(&other)
                && element.bounds.within(&bounds).area() * 10 >= bounds.area() * 8;
            element.tappable && !encloses && !stands_in && element.bounds.within(&bounds).area() > 0
        };
        let rivals: Vec<usize> = (0..elements.len()).filter(is_rival).collect();
        let at =
            |point: Point| rivals.iter().copied().filter(move |&other| elements[other].bounds.holds(point));
        let above = |point: Point| at(point).find(|&other| is_above(elements, other, target));
        let clear = open.iter().find(|&&point| at(point).next().is_none());
        if let Some(&point) = clear.or_else(|| open.iter().find(|&&point| above(point).is_none())) {
            return Ok(point);
        }
        let cover = open.first().and_then(|&point| above(point));
        let cover =
            self.origins.iter().position(|&origin| Some(origin) == cover.map(|cover| (window, cover)));
        Err(self.obstacle(index, bounds.at(50, 50)).unwrap_or_else(|| {
            let name = quoted(cover.map_or("", |node| &self.node(node + 1).name));
            FaultCode::ClickIntercepted
                .because(format!("The element {name} covers the target. Tap that, or scroll."))
        }))
    }
}
