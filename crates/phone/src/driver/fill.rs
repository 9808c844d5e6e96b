//! Typing and forms. A field counts as set only when it has been read back.
//!
//! The text may be a secret, so no message here repeats it.

use std::time::Duration;

use tapwright_core::{Fault, FaultCode};
use tapwright_device::{Chord, Landed, Modifiers, Stopped};
use tapwright_screen::States;

use super::{Gesture, Hand, after_input, risk, unknown};
use crate::tree::{Element, Reading};

/// A keyboard can take this long to come up on a slow phone.
const PATIENCE: Duration = Duration::from_millis(1500);

enum Change<'a> {
    Text(&'a str),
    Checked(bool),
}

fn refused(message: impl Into<String>) -> Fault {
    FaultCode::ValueRefused.because(message)
}

/// Whether a field shows `text`, allowing for the separators that it puts in a number.
fn shows(field: &Element, text: &str) -> bool {
    let shown = if field.text == text { text } else { field.contents() };
    if field.states.contains(States::PASSWORD) && shown != text {
        let dots = shown.chars().count();
        return dots == text.encode_utf16().count() || dots == text.chars().count();
    }
    let mut wanted = text.chars().peekable();
    let is_number =
        text.contains(|letter: char| letter.is_ascii_digit()) && !text.contains(char::is_alphabetic);
    let accounted_for =
        |letter: char| wanted.next_if_eq(&letter).is_some() || is_number && " ()-/".contains(letter);
    (shown.starts_with('-') == text.starts_with('-'))
        && shown.chars().all(accounted_for)
        && wanted.next().is_none()
}

/// The node that was `index` on `before`, which the keyboard may have moved since.
fn follow(before: &Reading, index: usize, now: &Reading) -> Option<usize> {
    let (node, element) = (before.node(index), before.element(index));
    let like = |reading: &Reading, by_name: bool| -> Vec<usize> {
        let is_like = |&other: &usize| {
            let (other, its) = (reading.node(other), reading.element(other));
            (&other.role, &its.id, &its.hint, other.is(States::PASSWORD))
                == (&node.role, &element.id, &element.hint, node.is(States::PASSWORD))
                && (!by_name || other.name == node.name)
        };
        reading.content().filter(is_like).collect()
    };
    // A placeholder goes when its field has the focus, so a field may have to be found without its name.
    [true, false].into_iter().filter(|_| before.screen.document == now.screen.document).find_map(|by_name| {
        let (was, is) = (like(before, by_name), like(now, by_name));
        let found =
            *is.get(was.iter().position(|&other| other == index)?).filter(|_| was.len() == is.len())?;
        (by_name || now.node(found).is(States::FOCUSED) || now.node(found).name.is_empty()).then_some(found)
    })
}

impl Hand<'_> {
    pub(super) async fn type_text(
        &mut self,
        before: Reading,
        field: Option<usize>,
        text: &str,
        submit: bool,
    ) -> Result<Landed, Fault> {
        let field = field
            .or(before.focused_field())
            .ok_or_else(|| refused("No text field has the focus. Give the field's ref."))?;
        if !before.node(field).is(States::EDITABLE) {
            return Err(refused("The target takes no text. Give the ref of a textbox."));
        }
        self.plan(&before, field, text)?;
        let typed = self.set_text(&before, field, text).await?;
        if !submit {
            return Ok(Landed { screen: Some(typed.screen), ..Landed::default() });
        }
        let enter = Gesture::Key(Chord { modifiers: Modifiers::default(), key: "enter".into() });
        self.perform(&enter, &typed).await.map_err(|fault| {
            FaultCode::PartialEffect
                .because(format!("The text is in the field, but Enter is not proved. {fault}"))
        })
    }

    pub(super) async fn fill(&mut self, first: Reading, fields: &[(usize, &str)]) -> Result<Landed, Stopped> {
        let changes: Vec<_> =
            fields.iter().map(|&(index, value)| self.plan(&first, index, value)).collect::<Result<_, _>>()?;
        let (mut now, mut unneeded) = (first.clone(), true);
        for (fields_landed, (&(index, _), change)) in fields.iter().zip(changes).enumerate() {
            let gone = || FaultCode::StaleRef.because("The field is no longer on the screen.");
            let set = match (follow(&first, index, &now), change) {
                (None, _) => Err(gone()),
                (Some(index), Change::Checked(wanted)) if now.node(index).is(States::CHECKED) == wanted => {
                    continue;
                }
                (Some(index), Change::Checked(wanted)) => self.toggle(&now, index, wanted).await,
                (Some(index), Change::Text(text)) => self.set_text(&now, index, text).await,
            };
            (now, unneeded) = (set.map_err(|fault| Stopped { fields_landed, cause: fault.into() })?, false);
        }
        Ok(Landed { screen: Some(now.screen), unneeded, ..Landed::default() })
    }

    fn plan<'a>(&self, reading: &Reading, index: usize, value: &'a str) -> Result<Change<'a>, Fault> {
        let node = reading.node(index);
        if node.is(States::DISABLED) {
            return Err(FaultCode::ElementDisabled.because("The field is disabled."));
        } else if node.is(States::EDITABLE) {
            return self.handset.refusal(value).map_or(Ok(Change::Text(value)), |why| Err(refused(why)));
        }
        match (node.role.as_str(), value.trim().to_lowercase().parse()) {
            ("radio", Ok(false)) if node.is(States::CHECKED) => {
                Err(refused("To clear a radio button, choose another."))
            }
            ("switch" | "checkbox" | "radio", Ok(wanted)) => Ok(Change::Checked(wanted)),
            ("switch" | "checkbox" | "radio", Err(_)) => {
                Err(refused("A switch or checkbox takes \"true\" or \"false\"."))
            }
            _ => Err(refused(
                "On a phone, fill_form sets text fields, switches and checkboxes. Use tap to open a menu or picker.",
            )),
        }
    }

    /// Taps a node, and waits until it has these states set or cleared.
    async fn tap_until(
        &mut self,
        before: &Reading,
        index: usize,
        states: States,
        set: bool,
    ) -> Result<(Reading, Option<usize>), Fault> {
        self.send(&Gesture::Tap { at: before.aim(index)?, count: 1 }).await?;
        let found =
            |now: &Reading| follow(before, index, now).filter(|&index| now.node(index).is(states) == set);
        let now = self.settle(PATIENCE, |now| found(now).is_some()).await.map_err(after_input)?;
        let index = found(&now);
        Ok((now, index))
    }

    async fn toggle(&mut self, before: &Reading, index: usize, wanted: bool) -> Result<Reading, Fault> {
        let (now, index) = self.tap_until(before, index, States::CHECKED, wanted).await?;
        index.map(|_| now).ok_or_else(|| unknown("It was tapped, but does not show the new state"))
    }

    async fn set_text(&mut self, before: &Reading, index: usize, text: &str) -> Result<Reading, Fault> {
        if before.node(index).is(States::FOCUSED) {
            return self.replace(before, index, text).await;
        }
        match self.tap_until(before, index, States::FOCUSED, true).await? {
            (focused, Some(index)) => self.replace(&focused, index, text).await.map_err(after_input),
            _ => Err(unknown("The field was tapped but did not take the focus, so nothing was typed")),
        }
    }

    async fn replace(&mut self, before: &Reading, index: usize, text: &str) -> Result<Reading, Fault> {
        // A password shows only its length, so the old one could pass for the new unless it is seen to go.
        if before.node(index).is(States::FILLED) && !text.is_empty() {
            let emptied = Box::pin(self.replace(before, index, "")).await?;
            let index = follow(before, index, &emptied).ok_or_else(|| unknown("The field went away"))?;
            return Box::pin(self.replace(&emptied, index, text)).await.map_err(after_input);
        }
        risk(self.deadline, self.handset.replace_text(before.element(index), text)).await?;
        let field = |now: &Reading| follow(before, index, now).map(|index| now.element(index).clone());
        let now = self
            .settle(PATIENCE, |now| field(now).is_some_and(|field| shows(&field, text)))
            .await
            .map_err(after_input)?;
        match field(&now) {
            Some(field) if shows(&field, text) => Ok(now),
            Some(field) if field.text != before.element(index).text => Err(FaultCode::PartialEffect.because(
                "The field did not keep the text as it was typed. It may limit the length or the characters.",
            )),
            Some(_) => Err(unknown("The text was sent, but the field does not show it")),
            None => Err(unknown("The text was sent, and the field went away before it could be read back")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_may_add_separators_to_a_number_and_nothing_else() {
        for (typed, shown, same) in [
            ("5550100", "555-0100", true),
            ("+12025550100", "+1 (202) 555-0100", true),
            ("", "Email", true),
            ("1.5", "15", false),
            ("15", "1.5", false),
            ("15", "-15", false),
            ("1234567", "123456", false),
            ("ann", "Ann", false),
            ("resign", "re-sign", false),
        ] {
            let field = Element { text: shown.into(), hint: "Email".into(), ..Element::default() };
            assert_eq!(shows(&field, typed), same, "{typed} as {shown}");
        }
    }
}
