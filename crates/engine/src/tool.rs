//! A tool is one value. Lists for MCP, for models and for the docs are all made from it.

use std::sync::OnceLock;

use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tapwright_core::Fault;
use tapwright_device::{Input, Operation};

use crate::call::Call;
use crate::schema::{Published, own_schema};
use crate::{Addressing, Kinds, ToolResult, tools};

/// From least to most consequential. Every tier but `Look` needs the scope `mcp:write`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Tier {
    Look,
    Hold,
    Act,
    Asks,
    Dangerous,
}

/// What a call must name. The surface adds the arguments for it; a tool does not declare them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Needs {
    Nothing,
    /// A device narrows it.
    MaybeDevice,
    Device,
    Lease,
}

/// A call whose arguments have been accepted.
pub(crate) type Work = Box<dyn FnOnce(Call) -> BoxFuture<'static, Result<ToolResult, Fault>> + Send + Sync>;

pub(crate) fn work<F>(run: impl FnOnce(Call) -> F + Send + Sync + 'static) -> Work
where
    F: Future<Output = Result<ToolResult, Fault>> + Send + 'static,
{
    Box::new(|call| Box::pin(run(call)))
}

type Parse = Box<dyn Fn(&Value) -> Result<Work, String> + Send + Sync>;

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub tier: Tier,
    pub kinds: Kinds,
    pub(crate) needs: Needs,
    /// Blanks the text in its arguments that could be a password.
    pub(crate) withhold: fn(&mut Value),
    pub(crate) parse: Parse,
    own_schema: fn() -> Value,
    published: [OnceLock<Published>; 3],
}

impl Tool {
    /// `accept` checks what a schema cannot, before anything is written or sent.
    pub(crate) fn checked<A: DeserializeOwned + JsonSchema>(
        name: &'static str,
        tier: Tier,
        needs: Needs,
        description: &'static str,
        accept: impl Fn(A) -> Result<Work, String> + Send + Sync + 'static,
    ) -> Self {
        Self {
            name,
            description,
            tier,
            kinds: Kinds::All,
            needs,
            withhold: |_| (),
            parse: Box::new(move |arguments| {
                accept(A::deserialize(arguments).map_err(|error| error.to_string())?)
            }),
            own_schema: own_schema::<A>,
            published: Default::default(),
        }
    }

    pub(crate) fn new<A, F>(
        name: &'static str,
        tier: Tier,
        needs: Needs,
        description: &'static str,
        run: fn(Call, A) -> F,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema + Send + Sync + 'static,
        F: Future<Output = Result<ToolResult, Fault>> + Send + 'static,
    {
        Self::checked(name, tier, needs, description, move |arguments| {
            Ok(work(move |call| run(call, arguments)))
        })
    }

    /// A tool that is one input to a device.
    pub(crate) fn input<A>(
        name: &'static str,
        description: &'static str,
        input: fn(A) -> Result<Input, String>,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema + 'static,
    {
        Self::checked(name, Tier::Act, Needs::Lease, description, move |arguments| {
            input(arguments).map(|input| work(|call| async move { call.act(input).await }))
        })
    }

    /// A tool that is one reading of a device.
    pub(crate) fn reading<A>(
        name: &'static str,
        description: &'static str,
        read: fn(A) -> Result<Operation, String>,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema + 'static,
    {
        Self::checked(name, Tier::Look, Needs::Device, description, move |arguments| {
            read(arguments).map(|operation| work(|call| async move { call.send(operation).await }))
        })
    }

    pub(crate) fn only_for(self, kinds: Kinds) -> Self {
        Self { kinds, ..self }
    }

    pub(crate) fn in_tier(self, tier: Tier) -> Self {
        Self { tier, ..self }
    }

    pub(crate) fn withholding(self, withhold: fn(&mut Value)) -> Self {
        Self { withhold, ..self }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        tools::all().iter().find(|tool| tool.name == name)
    }

    /// The JSON Schema of its arguments on a surface.
    pub fn schema(&self, addressing: Addressing) -> &Value {
        &self.published(addressing).schema
    }

    /// Whether a call fails unless it names a device.
    pub fn needs_device(&self) -> bool {
        matches!(self.needs, Needs::Device | Needs::Lease)
    }

    /// The tier of one call, which for two tools depends on the arguments.
    pub fn tier_of(&self, arguments: &Value) -> Tier {
        match self.name {
            "acquire_device" if !arguments["url"].is_null() || !arguments["app"].is_null() => Tier::Act,
            "run_steps" => {
                let steps = arguments["steps"].as_array().into_iter().flatten();
                let tier = |step: &Value| {
                    step["tool"].as_str().and_then(Self::named).map_or(self.tier, |tool| tool.tier)
                };
                steps.map(tier).max().unwrap_or(self.tier)
            }
            _ => self.tier,
        }
    }

    pub(crate) fn published(&self, addressing: Addressing) -> &Published {
        self.published[addressing as usize]
            .get_or_init(|| Published::new(self, (self.own_schema)(), addressing))
    }
}
