//! Which model the copilot uses, and where it is.

use std::fmt;

use strum::VariantArray;
use url::Url;

/// Below this, the prompt and the shortest tool list leave no room for a screen.
const LEAST_CONTEXT_TOKENS: u64 = 2048;
const ROOMY_CONTEXT_TOKENS: u64 = 16_384;
/// Ollama's own default. It cuts a longer prompt without a word.
const OLLAMA_CONTEXT_TOKENS: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, VariantArray)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub(crate) enum Provider {
    Anthropic,
    OpenAi,
    Gemini,
    OpenRouter,
    Ollama,
    Compatible,
}

impl Provider {
    pub fn key_variable(self) -> &'static str {
        match self {
            Self::Anthropic => "ANTHROPIC_API_KEY",
            Self::OpenAi => "OPENAI_API_KEY",
            Self::Gemini => "GEMINI_API_KEY",
            Self::OpenRouter => "OPENROUTER_API_KEY",
            Self::Ollama | Self::Compatible => "TAPWRIGHT_MODEL_KEY",
        }
    }

    /// Only hosted providers have one. They need a key, and their models read pictures.
    fn default_model(self) -> Option<&'static str> {
        match self {
            Self::Anthropic => Some("claude-sonnet-5"),
            Self::OpenAi => Some("gpt-5.6"),
            Self::Gemini => Some("gemini-flash-latest"),
            Self::OpenRouter => Some("anthropic/claude-sonnet-5"),
            Self::Ollama | Self::Compatible => None,
        }
    }

    fn default_url(self) -> Option<&'static str> {
        match self {
            Self::Anthropic => Some("https://api.anthropic.com/v1/"),
            Self::OpenAi => Some("https://api.openai.com/v1/"),
            Self::Gemini => Some("https://generativelanguage.googleapis.com/v1beta/"),
            Self::OpenRouter => Some("https://openrouter.ai/api/v1/"),
            Self::Ollama => Some("http://127.0.0.1:11434/"),
            Self::Compatible => None,
        }
    }
}

/// A model and how to reach it. It is displayed as `PROVIDER/NAME`.
#[derive(Clone, PartialEq, Eq)]
pub struct ModelSettings {
    pub(crate) provider: Provider,
    pub(crate) name: String,
    /// It ends in a slash.
    pub(crate) url: Url,
    pub(crate) key: Option<String>,
    pub(crate) context_tokens: Option<u64>,
    pub(crate) vision: bool,
}

impl ModelSettings {
    /// The model named as `PROVIDER/NAME`, or else the default one of a provider whose key is in the
    /// environment. The error says what to change.
    pub fn choose(
        model: Option<&str>,
        url: Option<&str>,
        context_tokens: Option<u64>,
        vision: Option<bool>,
    ) -> Result<Option<Self>, String> {
        Self::choose_in(|name| std::env::var(name).ok(), model, url, context_tokens, vision)
    }

    /// Whether every tool and a whole snapshot would crowd its context.
    pub(crate) fn is_small(&self) -> bool {
        self.context_tokens.is_some_and(|tokens| tokens < ROOMY_CONTEXT_TOKENS)
    }

    pub(crate) fn choose_in(
        environment: impl Fn(&str) -> Option<String>,
        model: Option<&str>,
        url: Option<&str>,
        context_tokens: Option<u64>,
        vision: Option<bool>,
    ) -> Result<Option<Self>, String> {
        let key_of = |provider: Provider| {
            environment(provider.key_variable())
                .map(|key| key.trim().to_owned())
                .filter(|key| !key.is_empty())
        };
        let (provider, name) = match (model.map(str::trim).filter(|model| !model.is_empty()), url) {
            (Some(model), _) => split(model)?,
            // A provider's key must not go to an address that was given for some other model.
            (None, Some(_)) => return Err("--model-url needs --model, such as compatible/NAME".into()),
            (None, None) => {
                let keyed =
                    |&provider: &Provider| Some((provider, key_of(provider).and(provider.default_model())?));
                let Some(found) = Provider::VARIANTS.iter().find_map(keyed) else { return Ok(None) };
                found
            }
        };
        let (key, is_hosted) = (key_of(provider), provider.default_model().is_some());
        if key.is_none() && is_hosted && url.is_none() {
            return Err(format!("--model {provider}/{name} needs a key: set {}", provider.key_variable()));
        }
        if context_tokens.is_some_and(|tokens| tokens < LEAST_CONTEXT_TOKENS) {
            return Err(format!("--model-context must be at least {LEAST_CONTEXT_TOKENS} tokens"));
        }
        let url = url
            .or(provider.default_url())
            .ok_or("--model compatible/NAME needs --model-url, such as http://127.0.0.1:8080/v1")?;
        let (name, url, vision) = (name.into(), base_url(url)?, vision.unwrap_or(is_hosted));
        let context_tokens =
            context_tokens.or((provider == Provider::Ollama).then_some(OLLAMA_CONTEXT_TOKENS));
        Ok(Some(Self { provider, name, url, key, context_tokens, vision }))
    }
}

fn split(model: &str) -> Result<(Provider, &str), String> {
    let (provider, name) = model.split_once('/').unwrap_or((model, ""));
    let provider: Provider = provider.trim().parse().map_err(|_| {
        let all: Vec<_> = Provider::VARIANTS.iter().map(Provider::to_string).collect();
        format!("--model {model:?} must be PROVIDER/NAME, where PROVIDER is one of {}", all.join(", "))
    })?;
    let name = Some(name.trim()).filter(|name| !name.is_empty()).or(provider.default_model());
    Ok((provider, name.ok_or_else(|| format!("--model needs the model's name, as in {provider}/NAME"))?))
}

fn base_url(text: &str) -> Result<Url, String> {
    let base = text.trim().trim_end_matches('/').trim_end_matches("/chat/completions");
    Url::parse(&format!("{base}/"))
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https") && url.query().is_none())
        .ok_or_else(|| {
            "--model-url must be an http or https address with no query, such as http://127.0.0.1:8080/v1"
                .into()
        })
}

impl fmt::Display for ModelSettings {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.provider, self.name)
    }
}

/// Written by hand, to keep the key out of logs.
impl fmt::Debug for ModelSettings {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choose(keys: &[&str], model: Option<&str>, url: Option<&str>) -> String {
        let environment = |name: &str| keys.contains(&name).then(|| "key\n".to_owned());
        match ModelSettings::choose_in(environment, model, url, None, None) {
            Ok(chosen) => chosen.map_or("none".into(), |it| format!("{it} at {}", it.url)),
            Err(why) => why,
        }
    }

    #[test]
    fn a_model_is_chosen_by_its_flag_or_by_a_key_and_a_refusal_says_what_to_change() {
        let local = Some(" http://127.0.0.1:1/v1/chat/completions ");
        let cases: [(&[&str], _, _, _); 8] = [
            (&[], None, None, "none"),
            (&["GEMINI_API_KEY"], None, None, "gemini/gemini-flash-latest at"),
            (
                &["GEMINI_API_KEY"],
                Some(" Compatible/org/name "),
                local,
                "compatible/org/name at http://127.0.0.1:1/v1/",
            ),
            (&["OPENAI_API_KEY"], None, local, "--model-url needs --model"),
            (&[], Some("anthropic/x"), None, "set ANTHROPIC_API_KEY"),
            (&[], Some("gpt-5"), None, "must be PROVIDER/NAME"),
            (&[], Some("compatible/x"), None, "needs --model-url"),
            (&[], Some("compatible/x"), Some("localhost:8080"), "must be an http or https address"),
        ];
        for (keys, model, url, expected) in cases {
            let chosen = choose(keys, model, url);
            assert!(chosen.contains(expected), "{chosen}");
        }
    }
}
