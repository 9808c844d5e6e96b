//! An organisation's people. Changing them takes a signed-in admin, so that a leaked key cannot make itself lasting.

use aide::axum::ApiRouter;
use aide::axum::routing::get_with;
use axum::Json;
use axum::extract::State;
use axum::response::NoContent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tapwright_auth::{Person, Role};
use tapwright_core::{PersonId, Timestamp};

use super::{Paging, listing};
use crate::error::ApiResult;
use crate::extract::{Authed, Body, Id, Path, Query, SignedIn};
use crate::{App, invitation_link};

pub(super) fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/v1/people",
            get_with(list, |it| it.summary("List your organisation's people"))
                .post_with(invite, |it| it.summary("Add a person, and get their invitation")),
        )
        .api_route(
            "/v1/people/{id}",
            get_with(person, |it| it.summary("One person"))
                .patch_with(change, |it| it.summary("Change a person's role"))
                .delete_with(remove, |it| {
                    it.summary("Remove a person, with their access and their private profiles and files")
                }),
        )
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Person")]
struct PersonView {
    id: PersonId,
    email: String,
    role: Role,
    created_at: Timestamp,
}

impl From<Person> for PersonView {
    fn from(Person { id, email, role, created_at, .. }: Person) -> Self {
        Self { id, email, role, created_at }
    }
}

listing!(People { people: PersonView });

async fn list(
    State(app): State<App>,
    Authed(caller): Authed,
    Query(paging): Query<Paging>,
) -> ApiResult<Json<People>> {
    Ok(People::of(app.auth.colleagues(caller.person(), &paging.page()?).await?.map(Into::into)))
}

async fn person(
    State(app): State<App>,
    Authed(caller): Authed,
    Path(it): Path<Id<PersonId>>,
) -> ApiResult<Json<PersonView>> {
    Ok(Json(app.auth.colleague(caller.person(), &it.id).await?.into()))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewPerson {
    email: String,
    /// By default, a member.
    role: Option<Role>,
}

#[derive(Serialize, JsonSchema)]
struct Invitation {
    person: PersonView,
    /// Send it to them. It lets them choose a password, once.
    link: String,
}

async fn invite(
    State(app): State<App>,
    SignedIn(caller): SignedIn,
    Body(new): Body<NewPerson>,
) -> ApiResult<Json<Invitation>> {
    caller.check_not_read_only()?;
    let (person, secret) =
        app.auth.invite(&caller.identity, &new.email, new.role.unwrap_or(Role::Member)).await?;
    Ok(Json(Invitation { person: person.into(), link: invitation_link(&app.config.public_url, &secret) }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewRole {
    role: Role,
}

async fn change(
    State(app): State<App>,
    SignedIn(caller): SignedIn,
    Path(it): Path<Id<PersonId>>,
    Body(new): Body<NewRole>,
) -> ApiResult<Json<PersonView>> {
    caller.check_not_read_only()?;
    let person = app.auth.set_role(&caller.identity, &it.id, Some(new.role)).await?;
    app.engine.end_leases_without_right().await?;
    Ok(Json(person.into()))
}

async fn remove(
    State(app): State<App>,
    SignedIn(caller): SignedIn,
    Path(it): Path<Id<PersonId>>,
) -> ApiResult<NoContent> {
    caller.check_not_read_only()?;
    if it.id == caller.person().id {
        return Err(
            tapwright_auth::Error::Conflict("you cannot remove yourself; ask another admin".into()).into()
        );
    }
    // In a task, so that a client that hangs up cannot leave a removed person's leases behind.
    let removal = tokio::spawn(async move {
        let removed = app.auth.set_role(&caller.identity, &it.id, None).await?;
        app.engine.clear_up_after_person(&removed, caller.person()).await?;
        Ok(NoContent)
    });
    removal.await.map_err(crate::ApiError::internal)?
}
