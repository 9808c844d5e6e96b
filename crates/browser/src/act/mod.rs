//! Acting on a tab. An action is aimed and its guard armed, its input is sent, the guard's reports
//! decide its effect, and then the page is left to settle.

mod deliver;
mod drag;
mod fields;
mod keys;
mod pages;
mod pointer;
mod script;
mod settle;
mod upload;

use tapwright_core::FaultCode;
use tapwright_device::{Input, Landed, Scene, Spot, Stopped};
use tapwright_screen::Ref;

use self::pointer::Aim;
use crate::visit::Visit;

type Outcome = Result<Landed, Stopped>;

impl Visit {
    pub async fn act(&self, input: &Input, scene: &Scene) -> Outcome {
        let key = |reference: Ref| scene.node(reference).key;
        let aim = |spot: &Spot| match *spot {
            Spot::Element(reference) => Aim::Element(key(reference)),
            Spot::Point { x, y } => Aim::Point(pointer::Point { x, y }),
        };
        let unsupported = |message: &str| Err(FaultCode::Unsupported.because(message).into());
        if !matches!(input, Input::AnswerDialog { .. } | Input::CloseTab { .. }) {
            self.check()?;
        }
        match input {
            Input::Tap { at, count } => self.tap(aim(at), *count).await,
            Input::LongPress { at, duration_ms } => self.long_press(aim(at), *duration_ms).await,
            Input::Hover { at } => self.hover(aim(at)).await,
            Input::Swipe { from, to, duration_ms } => self.drag(aim(from), aim(to), *duration_ms).await,
            Input::Scroll { direction, within } => self.scroll(*direction, within.map(key)).await,
            Input::Type { field, text, submit } => self.type_text(field.map(key), text, *submit).await,
            Input::Fill { fields } => {
                let fields: Vec<_> =
                    fields.iter().map(|it| (it.target, key(it.target), it.value.as_str())).collect();
                self.fill(&fields).await
            }
            Input::PressKey(chord) => self.press_key(chord).await,
            Input::OpenPage { url, new_tab } => self.open_page(url, *new_tab).await,
            Input::Navigate(history) => self.navigate(*history).await,
            Input::SwitchTab { tab } => self.switch_tab(tab).await,
            Input::CloseTab { tab } => self.close_tab(tab.as_deref()).await,
            Input::AnswerDialog { accept, text } => self.answer_dialog(*accept, text.as_deref()).await,
            Input::Upload { target, file } => self.upload(target.map(key), file).await,
            Input::Set(settings) => self.set(settings).await,
            Input::RunScript { script } => self.run_script(script, scene.budget).await,
            Input::OpenApp { .. } | Input::InstallApp { .. } => {
                unsupported("A browser has no apps. Use open_page.")
            }
            Input::CloseApp { .. } | Input::RemoveApp { .. } => {
                unsupported("A browser has no apps. Use close_tab.")
            }
            Input::SendSms { .. } => unsupported("A browser cannot send texts. Use send_sms on a phone."),
        }
    }
}
