//! The REST API under `/v1`.

mod access;
mod artifacts;
mod attach;
mod devices;
mod people;
mod records;
mod sign_in;
mod tools;

use aide::axum::ApiRouter;
use aide::generate::GenContext;
use aide::openapi::{self, MediaType, Operation};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Deserialize;
use tapwright_store::Page;

use crate::App;
use crate::error::{ApiError, ApiResult};

const DEFAULT_ROWS: u64 = 50;
const MOST_ROWS: u64 = 200;

pub(crate) fn routes() -> ApiRouter<App> {
    let families = [
        sign_in::routes(),
        people::routes(),
        access::routes(),
        tools::routes(),
        devices::routes(),
        attach::routes(),
        artifacts::routes(),
        records::routes(),
    ];
    families.into_iter().fold(ApiRouter::new(), ApiRouter::merge)
}

#[derive(Deserialize, JsonSchema)]
struct Paging {
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<u64>,
    /// The `nextBefore` of the previous page.
    before: Option<String>,
}

impl Paging {
    fn page(self) -> ApiResult<Page> {
        match self.limit.unwrap_or(DEFAULT_ROWS) {
            limit @ 1..=MOST_ROWS => Ok(Page { limit, before: self.before }),
            _ => Err(ApiError::invalid(format!("limit: it must be from 1 to {MOST_ROWS}"))),
        }
    }
}

/// Declares the answer to a list: `{<resource>: […], nextBefore}`, newest first.
macro_rules! listing {
    ($name:ident { $field:ident: $row:ty }) => {
        #[derive(serde::Serialize, schemars::JsonSchema)]
        #[serde(rename_all = "camelCase")]
        struct $name {
            $field: Vec<$row>,
            next_before: Option<String>,
        }

        impl $name {
            fn of(page: tapwright_store::Paged<$row>) -> axum::Json<Self> {
                axum::Json(Self { $field: page.rows, next_before: page.next_before })
            }
        }
    };
}
use listing;

/// Bytes that came from a device or a person. However they are opened, they cannot run as our origin.
struct File {
    media_type: String,
    body: axum::body::Body,
    /// Its name and size, if it is to be saved and not shown.
    download: Option<(String, u64)>,
}

impl IntoResponse for File {
    fn into_response(self) -> Response {
        let download = self.download.map(|(name, bytes)| {
            let encoded =
                url::form_urlencoded::byte_serialize(name.as_bytes()).collect::<String>().replace('+', "%20");
            let disposition = format!("attachment; filename*=UTF-8''{}", encoded.replace('*', "%2A"));
            [(header::CONTENT_DISPOSITION, disposition), (header::CONTENT_LENGTH, bytes.to_string())]
        });
        // A script or a style sheet would still run if one of our own pages were tricked into loading it.
        let is_inert = [
            "image/png",
            "image/jpeg",
            "image/gif",
            "image/webp",
            "application/pdf",
            "text/plain",
            "text/csv",
        ];
        let media_type = if is_inert.contains(&self.media_type.as_str()) {
            &self.media_type
        } else {
            "application/octet-stream"
        };
        let headers = [
            (header::CONTENT_TYPE, media_type),
            (header::CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'"),
        ];
        (headers, download, self.body).into_response()
    }
}

impl aide::OperationOutput for File {
    type Inner = ();

    fn inferred_responses(
        _: &mut GenContext,
        _: &mut Operation,
    ) -> Vec<(Option<openapi::StatusCode>, openapi::Response)> {
        let content = [("*/*".to_owned(), MediaType::default())].into();
        let response =
            openapi::Response { description: "The file's bytes.".into(), content, ..Default::default() };
        vec![(Some(openapi::StatusCode::Code(200)), response)]
    }
}
