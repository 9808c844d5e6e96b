//! Commands: one tool that a person names. Each is a turn of one step that no model takes part in.

use std::sync::LazyLock;

use async_trait::async_trait;
use jsonschema::Validator;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tapwright_core::{ApprovalId, DeviceId, ThreadId};
use tapwright_engine::approval::{ThreadFacts, Verdict, judge};
use tapwright_engine::{Addressing, Caller, Output, Rejection, Tier, Tool, Via, name_problems};
use tapwright_screen::quoted;

use super::journal::ThreadJournal;
use super::request::{ID_PATTERN, Pointers, validator};
use crate::draft::Draft;
use crate::message::{Message, Outcome, Part, Question};
use crate::model::Call;
use crate::prompt::Past;
use crate::stream::Outbox;
use crate::targeting::{Targeting, is_for_a_device};

use crate::turn::{Journal, State, Turn};
use crate::{Copilot, Error, Result};

/// With every look, these are the tools whose arguments a person can write out in full.
const TYPED_IN_FULL: [&str; 5] = ["open_app", "press_key", "release_device", "cancel_run", "resume_run"];

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CommandRequest {
    tool: String,
    input: Option<Map<String, Value>>,
    /// The thread that the result is added to. A command that asks first needs one.
    #[schemars(pattern(ID_PATTERN))]
    thread_id: Option<ThreadId>,
    /// Says yes to the card that this same command was answered with.
    approval_id: Option<ApprovalId>,
    #[serde(flatten)]
    _pointers: Pointers,
}

pub enum CommandAnswer {
    Ran(CommandResult),
    Asks(CommandQuestion),
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CommandResult {
    tool: String,
    /// The tool's own verdict.
    is_error: bool,
    output: Output,
    /// A screenshot that is small enough to travel inline, as `{type, mediaType, url}`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    files: Vec<Value>,
}

/// Nothing has run. Send the same command again with this `approvalId`.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CommandQuestion {
    tool: String,
    approval_id: ApprovalId,
    /// The card.
    approval: Value,
}

/// For a command that belongs to no conversation.
struct Unkept;

#[async_trait]
impl Journal for Unkept {
    async fn past(&self, _: u64) -> tapwright_store::Result<Past> {
        Ok(Past::default())
    }

    async fn save(&mut self, _: State<'_>) -> tapwright_store::Result<bool> {
        Ok(true)
    }
}

fn addressed(tool: &Tool, mut input: Value, targeting: &Targeting, touched: &[DeviceId]) -> Result<Call> {
    targeting.address(tool, &mut input, touched);
    let call = Call::new(tool.name, input);
    let problem = match call.device() {
        Some(id) if targeting.find(id).is_none() => format!("you have no device with the id {}", quoted(id)),
        None if is_for_a_device(tool, &call.input) => {
            let ids: Vec<_> = targeting
                .candidates(Some((tool, &call.input)), touched)
                .iter()
                .map(|it| it.id.as_str())
                .collect();
            if ids.is_empty() {
                format!("you have no device that can do {}", tool.name)
            } else {
                format!("say which device, here or in context: {}", ids.join(", "))
            }
        }
        _ => return Ok(call),
    };
    Err(Error::Invalid(format!("input.deviceId: {problem}")))
}

impl Copilot {
    pub async fn command(&self, person: &Caller, body: Value) -> Result<CommandAnswer> {
        static VALIDATOR: LazyLock<Validator> = LazyLock::new(validator::<CommandRequest>);
        let mut caller = self.acting_for(person, Via::Command);
        let mut problems = name_problems(&VALIDATOR, &body);
        let tool = body["tool"]
            .as_str()
            .and_then(|name| self.command_tool(&caller, name).map_err(|why| problems.push(why)).ok());
        if tool.is_some_and(|tool| tool.tier != Tier::Look) && !caller.identity.may_write() {
            return Err(Rejection::MissingScope.into());
        }
        if let Some(tool) = tool.filter(|_| body["input"].is_object() || body["input"].is_null()) {
            problems.extend(
                tool.check(Addressing::DeviceIds, &body["input"]).err().map(|bad| format!("input: {bad}")),
            );
        }
        let (request, targeting): (CommandRequest, _) = self.accept(&caller, &body, problems).await?;
        let tool = tool.ok_or_else(|| Rejection::UnknownTool(request.tool.clone()))?;
        caller.thread = request.thread_id.clone();
        // In a task of its own, so that it is finished and stored even if its client leaves.
        self.tasks.spawn(self.clone().run_command(caller, tool, request, targeting)).await?
    }

    fn command_tool(&self, caller: &Caller, name: &str) -> Result<&'static Tool, String> {
        match self.engine.tools(caller).find(|tool| tool.name.eq_ignore_ascii_case(name.trim())) {
            Some(tool) if tool.tier == Tier::Look || TYPED_IN_FULL.contains(&tool.name) => Ok(tool),
            Some(tool) => {
                Err(format!("tool: {} is not a command; ask for it in the conversation", tool.name))
            }
            None => Err(format!("tool: there is no tool {} here", quoted(name))),
        }
    }

    async fn run_command(
        self,
        caller: Caller,
        tool: &'static Tool,
        request: CommandRequest,
        targeting: Targeting,
    ) -> Result<CommandAnswer> {
        let input = Value::Object(request.input.unwrap_or_default());
        let Some(thread) = &request.thread_id else {
            let call = addressed(tool, input, &targeting, &[])?;
            if request.approval_id.is_some()
                || judge(&[(tool, &call.input)], &ThreadFacts::default()) != [Verdict::Runs]
            {
                return Err(Error::Invalid(
                    "threadId: a command that asks first needs a thread to keep its question".into(),
                ));
            }
            let draft = self.draft_of(call, Outbox::unread(self.stopping.child_token()));
            return Ok(self.finish(Turn::new(&self, caller, Unkept, draft, targeting), None).await);
        };
        let mut journal = ThreadJournal::open(&self, &caller, thread, &format!("/{}", tool.name)).await?;
        let call = addressed(tool, input, &targeting, &journal.memory().devices);
        let outbox = Outbox::unread(journal.gone());
        let (draft, question) = match request.approval_id {
            Some(id) => {
                let (message, question) = agree(&mut journal, id, call).await?;
                (Draft::new(message, outbox), Some(question))
            }
            None => {
                journal.close_question().await?;
                (self.draft_of(call?, outbox), None)
            }
        };
        Ok(self.finish(journal.into_turn(caller, draft, targeting).await?, question).await)
    }

    fn draft_of(&self, call: Call, outbox: Outbox) -> Draft {
        let mut draft = Draft::new(Message::reply(self.engine.now()), outbox);
        draft.message.metadata.command = true;
        draft.start_step();
        draft.announce(&call);
        draft.message.steps[0].calls.push(call);
        draft
    }

    async fn finish<J: Journal>(&self, mut turn: Turn<J>, agreed: Option<Question>) -> CommandAnswer {
        let flow = match agreed {
            Some(question) => turn.hear_answer(question).await,
            None => turn.run_queue().await,
        };
        let ending = turn.drive(flow).await;
        turn.close(ending).await;
        let message = &turn.draft.message;
        let part = message.tools().next().expect("a command's call is its first part");
        let (tool, is_error) = (part.name.clone(), !matches!(part.outcome, Some(Outcome::Done(_))));
        let Some(output) = part.output().cloned() else {
            let card = part.approval.clone().expect("a command that has no outcome has asked");
            return CommandAnswer::Asks(CommandQuestion {
                tool,
                approval_id: card.id,
                approval: card.descriptor,
            });
        };
        let mut files = Vec::new();
        for part in &message.parts {
            if let Part::File { frame, .. } = part {
                files.extend(self.file_part(&turn.caller, frame).await);
            }
        }
        CommandAnswer::Ran(CommandResult { tool, is_error, output, files })
    }
}

/// Records a yes, if `call` is the very command that the waiting card shows.
async fn agree(
    journal: &mut ThreadJournal,
    id: ApprovalId,
    call: Result<Call>,
) -> Result<(Message, Question)> {
    let not_waiting = || Error::NotFound("waiting approval");
    if journal.thread.question.as_ref() != Some(&id) {
        return Err(not_waiting());
    }
    let (mut message, call) = (journal.reopen_last().await?, call?);
    if !message.metadata.command
        || !message.asked().all(|asked| asked.name == call.name && asked.input == call.input)
    {
        return Err(Error::Invalid("approvalId: it was given for another tool, input or device".into()));
    }
    let question = message.question.take().ok_or_else(not_waiting)?;
    message.record_answer(&id, true, None, None);
    Ok((message, question))
}
