//! The numbered failures of the REST API. A number is never reused; 4007 and 4009 are reserved.

macro_rules! rest_codes {
    ($($name:ident $number:literal $status:literal $meaning:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
        #[repr(u16)]
        pub enum RestCode {
            $(#[doc = $meaning] $name = $number,)*
        }

        impl RestCode {
            pub fn number(self) -> u16 {
                self as u16
            }

            pub fn http_status(self) -> u16 {
                match self { $(Self::$name => $status,)* }
            }

            pub fn meaning(self) -> &'static str {
                match self { $(Self::$name => $meaning,)* }
            }
        }
    };
}

rest_codes! {
    NotFound 4001 404 "Nothing that you can see has this id.",
    ExitRefused 4002 409 "The proxy's exit is in the wrong country, or its country could not be read.",
    MachineFull 4003 429 "This machine has no room for another browser. Waiting can help.",
    NoEngine 4004 503 "No browser is installed for this profile.",
    PreflightFailed 4005 409 "The check before launch failed, and will fail again until its cause is mended.",
    AlreadyRunning 4006 409 "The profile is running already.",
    AllowanceUsed 4008 409 "The organisation runs as many browsers as it may. Release one, on any machine.",
    Unauthenticated 4010 401 "The key or sign-in is missing, malformed, wrong or expired.",
    MachineNotEnrolled 4011 403 "The machine is not enrolled.",
    ProfileElsewhere 4012 409 "The profile is open on another machine.",
    ExitTaken 4013 409 "Another running profile has this exit address.",
}
