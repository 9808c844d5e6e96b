use serde_json::Value;

/// A tool's result, as its header and its observation.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub header: Value,
    pub observation: String,
}

impl Answer {
    pub fn parse(text: &str) -> Self {
        let (header, observation) = text.split_once('\n').unwrap_or((text, ""));
        Self { header: serde_json::from_str(header).expect(text), observation: observation.into() }
    }

    #[track_caller]
    pub fn get(&self, name: &str) -> &str {
        self.header[name].as_str().unwrap_or_else(|| panic!("no {name} in {self:#?}"))
    }

    /// The ref of the element with this name.
    #[track_caller]
    pub fn reference(&self, name: &str) -> &str {
        let after = self
            .observation
            .split_once(&format!("\"{name}\" ["))
            .unwrap_or_else(|| panic!("no {name} in {self:#?}"))
            .1;
        after.split(']').next().unwrap()
    }

    /// The fault's code, or else the effect.
    pub fn outcome(&self) -> &str {
        self.header["code"].as_str().unwrap_or_else(|| self.get("effect"))
    }

    #[track_caller]
    pub fn is(self, outcome: &str) -> Self {
        assert_eq!(self.outcome(), outcome, "{self:#?}");
        self
    }
}
