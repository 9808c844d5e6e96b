//! Typing and filling forms. The page says how each field is set, and every value is read back.

use std::slice::from_ref;

use serde::Deserialize;
use serde_json::{Value, json};
use tapwright_core::{Effect, Fault, FaultCode};
use tapwright_device::{Cause, Landed, Stopped};
use tapwright_screen::{Key, Notice, Ref, quoted};

use super::pointer::Aim;
use super::{Outcome, keys};
use crate::chromium::state::World;
use crate::visit::{Halt, Refusal, Visit};

/// What is left to do once the page has started on a field.
#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "lowercase")]
enum Step {
    Nothing,
    Settle,
    Click,
    Pick,
    Type { text: String, manner: keys::Manner, secret: bool, commit: bool },
    Spread { fields: Vec<CodeBox> },
}

#[derive(Deserialize)]
struct CodeBox {
    key: u32,
    value: String,
}

#[derive(Deserialize)]
struct ReadBack {
    outcome: String,
    now: Option<String>,
}

#[derive(Deserialize)]
struct Refused {
    at: usize,
    refusal: Refusal,
}

struct Field<'a> {
    /// What the caller knows it by.
    name: String,
    world: World,
    key: u32,
    value: &'a str,
}

#[derive(Default)]
struct Set {
    touched: bool,
    secret: bool,
    /// It was a choice, whose effects may alter the other fields.
    chosen: bool,
    /// The page learns of the value only when the field is left.
    commit: bool,
}

/// Runs of fields that one call to the page can handle.
fn groups<'a>(fields: &'a [Field<'a>]) -> Vec<&'a [Field<'a>]> {
    fields.chunk_by(|a, b| a.world == b.world).collect()
}

fn partly(message: String) -> Cause {
    FaultCode::PartialEffect.because(message).into()
}

/// Once part of an action has landed, nothing may claim that none has.
fn after(done: &str, cause: impl Into<Cause>) -> Cause {
    match cause.into() {
        Cause::Fault(fault) if fault.code.effect() != Effect::None => fault.into(),
        Cause::Fault(fault) => partly(format!("{done}, and then: {fault}")),
        Cause::TargetChanged => partly(format!("{done}, and then the page changed.")),
    }
}

impl Field<'_> {
    fn given(&self) -> Value {
        json!({"key": self.key, "value": self.value})
    }

    fn loss(&self, read: &ReadBack) -> Option<String> {
        let now = read.now.as_deref().map_or("something else".to_owned(), quoted);
        (read.outcome == "lost")
            .then(|| format!("{} got the input, but the page left it holding {now}.", self.name))
    }

    fn refused(&self, cause: Cause) -> Cause {
        match cause {
            Cause::Fault(fault) => Fault { message: format!("{}: {fault}", self.name), ..fault }.into(),
            changed => changed,
        }
    }
}

impl Visit {
    /// Refuses what can be refused before any field is touched.
    async fn check_fields(&self, fields: &[Field<'_>]) -> Result<(), Cause> {
        for group in groups(fields) {
            let given = json!({"fields": group.iter().map(Field::given).collect::<Vec<_>>()});
            if let Some(Refused { at, refusal }) = self.order(&group[0].world, "checkFields", given).await? {
                return Err(group[at].refused(Halt::from(refusal).into()));
            }
        }
        Ok(())
    }

    async fn set_field(&self, field: &Field<'_>) -> Result<Set, Cause> {
        let choice = Set { touched: true, chosen: true, ..Set::default() };
        if self.armed.lock().iter().any(|world| *world != field.world) {
            drop(self.disarm());
        }
        let step = match self.arm(&field.world, "startField", field.given()).await {
            Err(Halt::Dialog(_) | Halt::Changed) if self.proof().landed => return Ok(choice),
            step => step.map_err(|halt| self.halted_in_page(halt))?,
        };
        let itself = Aim::Element(field.world.key(field.key));
        match step {
            Step::Nothing => Ok(Set::default()),
            Step::Settle => Ok(choice),
            Step::Click => self.click(itself, 1).await.map(|_| choice),
            Step::Pick => {
                self.click(itself, 1).await?;
                self.pick_option(field)
                    .await
                    .map(|()| choice)
                    .map_err(|cause| after("The list was opened", cause))
            }
            Step::Type { text, manner, secret, commit } => {
                if secret {
                    self.link.state.lock().logs.hide(&text);
                }
                self.send_keys(keys::typing(&text, manner)).await?;
                Ok(Set { touched: true, secret, commit, chosen: false })
            }
            Step::Spread { fields } => {
                for (done, CodeBox { key, value }) in fields.iter().enumerate() {
                    let one =
                        Field { name: field.name.clone(), world: field.world.clone(), key: *key, value };
                    let typed = Box::pin(self.set_field(&one)).await;
                    typed.map_err(|cause| {
                        if done == 0 { cause } else { after(&format!("{done} characters were typed"), cause) }
                    })?;
                }
                Ok(Set { touched: true, secret: true, ..Set::default() })
            }
        }
    }

    async fn pick_option(&self, field: &Field<'_>) -> Result<(), Cause> {
        self.settle(Some(&field.world)).await.map_err(|stopped| stopped.cause)?;
        let option = self.order(&field.world, "findOption", field.given()).await?;
        self.click(Aim::Element(field.world.key(option)), 1).await.map(drop)
    }

    /// Leaves out the fields that have gone with their page, or are behind a dialog.
    async fn read_back<'a>(
        &self,
        fields: &'a [Field<'a>],
        commit: bool,
    ) -> Result<Vec<(&'a Field<'a>, ReadBack)>, Cause> {
        let mut all = Vec::new();
        for group in groups(fields) {
            let keys: Vec<_> = group.iter().map(|field| field.key).collect();
            let given = json!({"keys": keys, "commit": commit});
            match self.call::<Vec<ReadBack>>(&group[0].world, "readFields", given).await {
                Err(Halt::Changed | Halt::Dialog(_) | Halt::TabClosed) => {}
                reads => all.extend(group.iter().zip(reads.map_err(Halt::sent)?)),
            }
        }
        Ok(all)
    }

    /// Says how each reformatted field stands, and fails if any has lost its value.
    async fn verify(&self, fields: &[Field<'_>]) -> Result<(), Cause> {
        let mut losses = Vec::new();
        for (field, read) in self.read_back(fields, false).await? {
            losses.extend(field.loss(&read));
            self.note_reformatting(field, &read);
        }
        let others = fields.iter().map(|field| field.name.as_str()).collect::<Vec<_>>().join(", ");
        match (losses.len(), losses.join(" ")) {
            (0, _) => Ok(()),
            (_, losses) if fields.len() == 1 => Err(partly(losses)),
            (_, losses) => Err(partly(format!("{losses} The rest of {others} are set, and no others."))),
        }
    }

    fn note_reformatting(&self, field: &Field<'_>, read: &ReadBack) {
        if let Some(now) = read.now.as_ref().filter(|_| read.outcome == "reformatted") {
            self.link.home.notify(Notice::new("reformatted", &field.name).with("value", now));
        }
    }

    pub(super) async fn fill(&self, given: &[(Ref, Key, &str)]) -> Outcome {
        let mut fields = Vec::new();
        for &(reference, key, value) in given {
            let (world, key) = self.home_of(key)?;
            fields.push(Field { name: reference.to_string(), world, key, value });
        }
        self.check_fields(&fields).await?;
        let (mut touched, mut done) = (false, 0);
        if let Err(cause) = self.set_in_turn(&fields, &mut touched, &mut done).await {
            // The worker is about to say that these are set, and may go on from here.
            if touched && self.check().is_ok() {
                self.verify(&fields[..done]).await?;
            }
            return Err(Stopped { fields_landed: if touched { done } else { 0 }, cause });
        }
        let landed = self.settle(fields.last().map(|field| &field.world)).await?;
        self.verify(&fields).await?;
        Ok(Landed { unneeded: !touched, ..landed })
    }

    async fn set_in_turn(
        &self,
        fields: &[Field<'_>],
        touched: &mut bool,
        done: &mut usize,
    ) -> Result<(), Cause> {
        for field in fields {
            self.check()?;
            let set = self.set_field(field).await.map_err(|cause| field.refused(cause))?;
            *touched |= set.touched;
            let is_last = *done + 1 == fields.len();
            if set.chosen && !is_last {
                self.settle(Some(&field.world)).await.map_err(|stopped| stopped.cause)?;
            } else if set.commit && is_last {
                self.read_back(from_ref(field), true).await?;
            }
            *done += 1;
        }
        Ok(())
    }

    async fn focused_field(&self) -> Result<(World, u32), Halt> {
        self.observe(None).await?;
        let mut world = self.main_world().await?;
        while let Some(frame) = self.call(&world, "focusedFrame", Value::Null).await? {
            world = self.frame_world(&world, frame)?;
        }
        let key = self.call(&world, "focusedField", Value::Null).await?;
        Ok((world, key))
    }

    pub(super) async fn type_text(&self, field: Option<Key>, value: &str, submit: bool) -> Outcome {
        let (world, key) = match field {
            Some(key) => self.home_of(key)?,
            None => self.focused_field().await?,
        };
        let field = Field { name: "The field".into(), world, key, value };
        let set = self.set_field(&field).await?;
        let landed = if submit {
            let typed_then = |cause| if set.touched { after("The text was typed", cause) } else { cause };
            self.submit(&field).await.map_err(typed_then)?;
            self.settle(Some(&field.world)).await?
        } else {
            let landed = self.settle(Some(&field.world)).await?;
            self.verify(&[field]).await?;
            Landed { unneeded: !set.touched, ..landed }
        };
        Ok(Landed { focused_field_is_public: !set.secret, ..landed })
    }

    async fn submit(&self, field: &Field<'_>) -> Result<(), Cause> {
        for (_, read) in self.read_back(from_ref(field), false).await? {
            if let Some(loss) = field.loss(&read) {
                return Err(partly(format!("{loss} It was not submitted.")));
            }
            self.note_reformatting(field, &read);
        }
        self.arm::<()>(&field.world, "aimSubmit", json!({"key": field.key})).await?;
        self.send_keys(keys::press("enter")).await
    }
}
