//! The phones' records and conditions over HTTP, for tests that are not written in Rust.

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Map, Value, json};
use tokio::net::TcpListener;

use super::{Record, TestPhone};

type Phones = State<Vec<TestPhone>>;
type Answer = Result<Json<Record>, (StatusCode, String)>;

pub(super) async fn serve(listener: TcpListener, phones: Vec<TestPhone>) {
    let routes = Router::new()
        .route("/phones/{index}", get(read).post(set))
        .route("/phones/{index}/{action}", post(act))
        .with_state(phones);
    let _ = axum::serve(listener, routes).await;
}

fn pick(phones: &[TestPhone], index: usize) -> Result<&TestPhone, (StatusCode, String)> {
    phones.get(index).ok_or((StatusCode::NOT_FOUND, format!("there is no phone {index}")))
}

async fn read(phones: Phones, Path(index): Path<usize>) -> Answer {
    Ok(Json(pick(&phones, index)?.record()))
}

async fn set(phones: Phones, Path(index): Path<usize>, Json(changes): Json<Map<String, Value>>) -> Answer {
    let phone = pick(&phones, index)?;
    let mut merged = json!(phone.device.state.lock().conditions);
    changes.into_iter().for_each(|(name, value)| merged[name] = value);
    let merged =
        serde_json::from_value(merged).map_err(|error| (StatusCode::BAD_REQUEST, error.to_string()))?;
    phone.set(|conditions| *conditions = merged);
    Ok(Json(phone.record()))
}

/// `plug`, `unplug`, or the package of an app to open.
async fn act(phones: Phones, Path((index, action)): Path<(usize, String)>) -> Answer {
    let phone = pick(&phones, index)?;
    match action.as_str() {
        "plug" => phone.plug().await,
        "unplug" => phone.unplug().await,
        app if phone.record().installed.contains(app) => phone.open(app),
        _ => return Err((StatusCode::NOT_FOUND, format!("{action} is not plug, unplug or an app"))),
    }
    Ok(Json(phone.record()))
}
