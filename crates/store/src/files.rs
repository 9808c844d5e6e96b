//! The rows that describe blobs, and the jobs that make some of them. Each is private to its person.

use schemars::JsonSchema;
use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{
    ColumnTrait, ConnectionTrait, EntityTrait, PaginatorTrait, QueryFilter, QuerySelect, QueryTrait,
    UpdateMany,
};
use serde::Serialize;
use tapwright_core::{ArtifactId, DeviceId, Fault, FrameId, JobId, OrgId, PersonId, Timestamp};

use crate::table::{Rows, Stored};
use crate::{Page, Paged, Result, Store};

table! {
    Frame in frames "frames" {
        id: FrameId as String,
        person_id: PersonId as String,
        media_type: String as String,
        created_at: Timestamp as i64,
    }
}

table! {
    Artifact in artifacts "artifacts" {
        id: ArtifactId as String,
        org_id: OrgId as String,
        person_id: PersonId as String,
        /// The device that downloaded it. An upload has none.
        device_id: Option<DeviceId> as Option<String>,
        name: String as String,
        media_type: String as String,
        bytes: u64 as i64,
        created_at: Timestamp as i64,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum JobStatus {
    Running,
    Succeeded,
    Failed,
}

stored_as_word!(JobStatus);

table! {
    Job in jobs "jobs" {
        id: JobId as String,
        org_id: OrgId as String,
        person_id: PersonId as String,
        device_id: DeviceId as String,
        kind: String as String,
        name: String as String,
        status: JobStatus as String,
        artifact_id: Option<ArtifactId> as Option<String>,
        fault: Option<Fault> as Option<String>,
        created_at: Timestamp as i64,
    }
}

async fn artifact_bytes(db: &impl ConnectionTrait, org: &OrgId) -> Result<u64> {
    let of_org = artifacts::Entity::find().filter(artifacts::Column::OrgId.eq(org.as_str()));
    let sum = of_org.select_only().expr(artifacts::Column::Bytes.sum().cast_as("BIGINT"));
    Stored::load(sum.into_tuple::<Option<i64>>().one(db).await?.flatten().unwrap_or(0))
}

async fn has_room_for_job(db: &impl ConnectionTrait, org: &OrgId, most: u64) -> Result<bool> {
    let running = jobs::Entity::find().filter(jobs::Column::Status.eq(JobStatus::Running.store()));
    Ok(running.filter(jobs::Column::OrgId.eq(org.as_str())).count(db).await? < most)
}

fn end_running_jobs(ending: Result<Option<ArtifactId>, Fault>) -> UpdateMany<jobs::Entity> {
    let status = if ending.is_ok() { JobStatus::Succeeded } else { JobStatus::Failed };
    jobs::Entity::update_many()
        .col_expr(jobs::Column::Status, Expr::value(status.store()))
        .col_expr(jobs::Column::ArtifactId, Expr::value(ending.clone().ok().flatten().store()))
        .col_expr(jobs::Column::Fault, Expr::value(ending.err().store()))
        .filter(jobs::Column::Status.eq(JobStatus::Running.store()))
}

impl Store {
    pub async fn add_frame(&self, frame: Frame) -> Result<()> {
        self.writer.write(|db| async move { frame.insert(&db).await }).await
    }

    pub async fn frame(&self, person: &PersonId, id: &FrameId) -> Result<Option<Frame>> {
        frames::Entity::find_by_id(id.as_str())
            .filter(frames::Column::PersonId.eq(person.as_str()))
            .row(&self.reader)
            .await
    }

    /// The size of all of an organisation's artifacts.
    pub async fn artifact_bytes(&self, org: &OrgId) -> Result<u64> {
        artifact_bytes(&self.reader, org).await
    }

    /// False, with nothing added, if it would take its organisation past `quota_bytes`.
    pub async fn add_artifact(&self, artifact: Artifact, quota_bytes: u64) -> Result<bool> {
        self.writer
            .write(move |db| async move {
                if artifact_bytes(&*db, &artifact.org_id).await? + artifact.bytes > quota_bytes {
                    return Ok(false);
                }
                artifact.insert(&db).await.map(|()| true)
            })
            .await
    }

    pub async fn artifact(&self, person: &PersonId, id: &ArtifactId) -> Result<Option<Artifact>> {
        let own = artifacts::Column::PersonId.eq(person.as_str());
        artifacts::Entity::find_by_id(id.as_str()).filter(own).row(&self.reader).await
    }

    pub async fn artifacts(
        &self,
        person: &PersonId,
        device: Option<DeviceId>,
        page: &Page,
    ) -> Result<Paged<Artifact>> {
        use artifacts::Column;
        let of_device = |device: DeviceId| Column::DeviceId.eq(device.store()).or(Column::DeviceId.is_null());
        artifacts::Entity::find()
            .filter(Column::PersonId.eq(person.as_str()))
            .apply_if(device, |select, device| select.filter(of_device(device)))
            .page(&self.reader, Column::Id, page)
            .await
    }

    pub async fn remove_artifact(&self, id: &ArtifactId) -> Result<()> {
        let delete = artifacts::Entity::delete_by_id(id.to_string());
        self.writer.write(|db| async move { Ok(delete.exec(&*db).await.map(drop)?) }).await
    }

    pub async fn has_room_for_job(&self, org: &OrgId, most: u64) -> Result<bool> {
        has_room_for_job(&self.reader, org, most).await
    }

    /// False, with nothing added, if its organisation already runs `most` jobs.
    pub async fn add_job(&self, job: Job, most: u64) -> Result<bool> {
        self.writer
            .write(move |db| async move {
                if !has_room_for_job(&*db, &job.org_id, most).await? {
                    return Ok(false);
                }
                job.insert(&db).await.map(|()| true)
            })
            .await
    }

    pub async fn end_job(&self, id: &JobId, ending: Result<Option<ArtifactId>, Fault>) -> Result<()> {
        let update = end_running_jobs(ending).filter(jobs::Column::Id.eq(id.as_str()));
        self.writer.write(|db| async move { Ok(update.exec(&*db).await.map(drop)?) }).await
    }

    pub async fn fail_running_jobs(&self, fault: Fault) -> Result<()> {
        self.writer
            .write(|db| async move { Ok(end_running_jobs(Err(fault)).exec(&*db).await.map(drop)?) })
            .await
    }

    pub async fn job(&self, person: &PersonId, id: &JobId) -> Result<Option<Job>> {
        jobs::Entity::find_by_id(id.as_str())
            .filter(jobs::Column::PersonId.eq(person.as_str()))
            .row(&self.reader)
            .await
    }

    pub async fn jobs(&self, person: &PersonId, page: &Page) -> Result<Paged<Job>> {
        let own = jobs::Entity::find().filter(jobs::Column::PersonId.eq(person.as_str()));
        own.page(&self.reader, jobs::Column::Id, page).await
    }
}
