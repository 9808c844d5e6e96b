//! Jobs: downloads and installs, which a device starts and which may outlive their call.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use tapwright_core::{ArtifactId, DeviceId, Effect, Fault, FaultCode, JobId, Timestamp};
use tapwright_device::JobStarted;
use tapwright_screen::{Notice, quoted};
use tapwright_store::{Device, Job, JobStatus, Page, Paged, Person};
use tokio::time::{Instant, timeout, timeout_at};

use crate::{Caller, Engine, Error, ToolResult};

/// How long an answer waits for a file that has arrived to be stored, so as to carry its id.
const STORING_TIME: Duration = Duration::from_secs(2);

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Job")]
pub struct JobView {
    pub id: JobId,
    /// `download` or `install`.
    pub kind: String,
    pub name: String,
    pub device_id: DeviceId,
    pub status: JobStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artifact_id: Option<ArtifactId>,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub created_at: Timestamp,
}

impl From<Job> for JobView {
    fn from(job: Job) -> Self {
        let Job { id, kind, name, device_id, status, artifact_id, fault, created_at, .. } = job;
        Self {
            id,
            kind,
            name,
            device_id,
            status,
            artifact_id,
            error: fault.map(|fault| fault.message),
            created_at,
        }
    }
}

/// Adds a job, as it now stands, to an answer.
fn report(job: &Job, result: &mut ToolResult) {
    let kind = if job.kind == "install" { "install" } else { "download" };
    let mut notice =
        Notice::new(kind, &job.name).with("status", job.status.to_string()).with("job", job.id.as_str());
    result.ids.insert("job".into(), job.id.as_str().into());
    result.ids.shift_remove("artifactId");
    if let Some(artifact) = &job.artifact_id {
        notice = notice.with("artifactId", artifact.as_str());
        result.ids.insert("artifactId".into(), artifact.as_str().into());
    }
    if let Some(fault) = &job.fault {
        notice = notice.with("code", fault.code.to_string()).with("reason", &fault.message);
    }
    result.announce(&notice);
}

impl Engine {
    pub async fn jobs(&self, caller: &Caller, page: &Page) -> Result<Paged<JobView>, Error> {
        Ok(self.store.jobs(&caller.person().id, page).await?.map(Into::into))
    }

    pub async fn job(&self, caller: &Caller, id: &JobId) -> Result<JobView, Error> {
        Ok(self.store.job(&caller.person().id, id).await?.ok_or(Error::NotFound("job"))?.into())
    }

    /// Records a job that a device has started, and names it in `result`. The action that caused it
    /// has happened, so a refusal here is news and not the call's fault.
    pub(crate) async fn follow_job(
        &self,
        owner: &Person,
        device: &Device,
        started: JobStarted,
        result: &mut ToolResult,
    ) {
        let mut job = Job {
            id: started.id,
            org_id: owner.org_id.clone(),
            person_id: owner.id.clone(),
            device_id: device.id.clone(),
            kind: started.kind.to_string(),
            name: started.name,
            status: JobStatus::Running,
            artifact_id: None,
            fault: None,
            created_at: self.now(),
        };
        let most = self.limits().max_running_jobs;
        let refusal = match self.store.add_job(job.clone(), most).await {
            Ok(true) => None,
            Ok(false) => Some(
                FaultCode::JobQuota
                    .because(format!("{most} jobs are running already, so this one was stopped.")),
            ),
            Err(error) => Some(error.into()),
        };
        if refusal.is_some() {
            self.machine.cancel_job(&job.id).await;
            (job.status, job.fault) = (JobStatus::Failed, refusal);
            self.store.add_job(job.clone(), u64::MAX).await.ok();
        } else {
            let collecting = tokio::spawn(self.clone().collect(owner.clone(), job.clone()));
            if started.ended && timeout(STORING_TIME, collecting).await.is_ok() {
                job = self.store.job(&owner.id, &job.id).await.ok().flatten().unwrap_or(job);
            }
        }
        report(&job, result);
    }

    async fn collect(self, owner: Person, job: Job) {
        let ending = match self.machine.collect_job(&job.id).await {
            Ok(Some(file)) => {
                self.store_artifact(&owner, Some(job.device_id), &job.name, file).await.map(|it| Some(it.id))
            }
            Ok(None) => Ok(None),
            Err(reason) => Err(FaultCode::ToolFailed.because(format!("The {} failed: {reason}", job.kind))),
        };
        if let Err(error) = self.store.end_job(&job.id, ending).await {
            tracing::error!(job = %job.id, %error, "a job's end could not be recorded");
        }
        self.jobs_changed.send_replace(());
    }

    pub(crate) async fn wait_for_job(
        &self,
        caller: &Caller,
        id: &JobId,
        timeout_ms: u64,
    ) -> Result<ToolResult, Fault> {
        let mut changed = self.jobs_changed.subscribe();
        let deadline = Instant::now() + Duration::from_millis(timeout_ms);
        loop {
            let unknown =
                || FaultCode::ToolFailed.because(format!("You have no job {}.", quoted(id.as_str())));
            let job = self.store.job(&caller.person().id, id).await?.ok_or_else(unknown)?;
            let is_running = job.status == JobStatus::Running;
            if !is_running || timeout_at(deadline, changed.changed()).await.is_err() {
                let mut result = ToolResult::new(Effect::None, String::new());
                report(&job, &mut result);
                let late = || {
                    FaultCode::WaitTimedOut
                        .because(format!("The job is still running after {timeout_ms} ms."))
                };
                result.fault = job.fault.or(is_running.then(late));
                return Ok(result);
            }
        }
    }
}
