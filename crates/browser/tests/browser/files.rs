use futures_util::{StreamExt, TryStreamExt};
use tapwright_core::FaultCode;
use tapwright_device::Input;
use tapwright_testkit::site::Resource;

use crate::rig::{Rig, Said, eventually};

async fn downloaded(rig: &Rig, said: Said) -> Result<(String, Vec<u8>), String> {
    let [job] = &said.reply.jobs[..] else { panic!("not one job in {said:?}") };
    let chunks: Vec<_> = rig.jobs.collect(&job.id).await?.unwrap().try_collect().await.unwrap();
    Ok((job.name.clone(), chunks.concat()))
}

#[tokio::test]
async fn downloads_and_pdfs_become_jobs_within_the_size_limit() {
    let mut rig = Rig::new().await;
    let attached = |bytes: Vec<u8>| {
        Resource::new("text/csv", bytes).header("content-disposition", "attachment; filename=\"../a.csv\"")
    };
    rig.site.serve("/export", attached(b"a,b".into()));
    rig.site.serve("/huge", attached(vec![b'x'; 3 << 20]));
    rig.site
        .serve("/plain", Resource::new("text/plain", "plain").after(std::time::Duration::from_millis(200)));
    let pdf = rig.site.serve("/bill.pdf", Resource::new("application/pdf", "%PDF-1.4"));
    rig.open(
        "<a href=/export>Export</a><a href=/huge>Huge</a><a href=/plain download=notes.txt>Notes</a><a href=/bill.pdf target=_blank>Bill</a>
        <button onclick=\"Object.assign(document.createElement('a'), {href: window.URL.createObjectURL(new Blob(['made'])), download: 'made.txt'}).click()\">Make</button>",
    )
    .await;
    for (name, file, bytes) in [
        ("Export", "a.csv", "a,b"),
        ("Notes", "notes.txt", "plain"),
        ("Make", "made.txt", "made"),
        ("Bill", "bill.pdf", "%PDF-1.4"),
    ] {
        let said = rig.tap(name).await.landed().lacks("pending");
        let (saved_as, saved) = downloaded(&rig, said).await.unwrap();
        assert!(saved_as.ends_with(file) && !saved_as.contains('/'), "{saved_as}");
        assert_eq!(saved, bytes.as_bytes());
    }
    let said = rig.tap("Huge").await.landed();
    assert!(downloaded(&rig, said).await.unwrap_err().contains("limit"));
    let said = rig.go(&pdf).await.landed();
    assert_eq!(downloaded(&rig, said).await.unwrap().0, "bill.pdf");
    eventually(|| std::fs::read_dir(rig.folder.path().join("downloads")).unwrap().count() == 0).await;
    rig.end().await;
}

#[tokio::test]
async fn a_file_goes_in_by_field_chooser_or_drop() {
    let mut rig = Rig::new().await;
    rig.open(
        "<script>took = async (how, [file]) => note(`${how} ${file.name} ${await file.text()}`)</script>
        <input type=file aria-label=Field onchange=\"took('field', files)\">
        <label>Label<input type=file hidden onchange=\"took('label', files)\"></label>
        <button onclick=\"Object.assign(document.createElement('input'), {type: 'file', onchange() { took('chooser', this.files) }}).click()\">Choose</button>
        <div ondragover=event.preventDefault() ondrop=\"event.preventDefault(); took('drop', event.dataTransfer.files)\">Zone</div>
        <input aria-label=Text>",
    )
    .await;
    let bytes = futures_util::stream::iter([Ok("hello".into())]).boxed();
    let file = rig.worker.home().receive_upload("cv.txt", bytes).await.unwrap();
    let upload = |target| Input::Upload { target, file: file.clone() };
    for (name, how) in
        [("Field", "field"), ("Field", "field"), ("Label", "label"), ("Choose", "chooser"), ("Zone", "drop")]
    {
        rig.act(upload(Some(rig.the(name)))).await.landed();
        rig.noted(&[&format!("{how} cv.txt hello")]);
    }
    rig.tap("Choose").await.landed().has("! chooser");
    rig.act(upload(None)).await.landed();
    rig.noted(&["chooser cv.txt hello"]);
    rig.act(upload(None)).await.fails(FaultCode::ValueRefused);
    rig.act(upload(Some(rig.the("Text")))).await.fails(FaultCode::ValueRefused);
    rig.snapshot().await.has("Zone").lacks("file:");
    rig.end().await;
}
