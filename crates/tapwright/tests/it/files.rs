//! Downloads, uploads and local paths.

use std::time::Duration;

use reqwest::Method;
use serde_json::json;
use tapwright_testkit::site::{Resource, Site};

use crate::support::{Answer, Api, Installation, Visit};

const UPLOAD_PAGE: &str = "<input type=file aria-label=Attach
    onchange='files[0].text().then((text) => { note(`${files[0].name}: ${text}`); out.textContent = `Got it` })'><p id=out></p>";

fn attachment(name: &str, body: impl Into<Vec<u8>>) -> Resource {
    Resource::new("application/octet-stream", body.into())
        .header("content-disposition", &format!("attachment; filename=\"{name}\""))
}

/// A PDF of one page with one line of text.
fn pdf(text: &str) -> Vec<u8> {
    pdf_drawing(&format!("BT /F1 12 Tf 72 700 Td ({text}) Tj ET"))
}

/// `/X Do` in the drawing draws the drawing itself.
fn pdf_drawing(drawing: &str) -> Vec<u8> {
    let resources = "/Resources<</Font<</F1 5 0 R>>/XObject<</X 4 0 R>>>>";
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>".into(),
        "<</Type/Pages/Kids[3 0 R]/Count 1>>".into(),
        format!("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R{resources}>>"),
        format!("<</Length {}/Subtype/Form>>\nstream\n{drawing}\nendstream", drawing.len()),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>".into(),
    ];
    let (mut file, mut table) =
        (String::from("%PDF-1.4\n"), String::from("xref\n0 6\n0000000000 65535 f \n"));
    for (object, number) in objects.iter().zip(1..) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!("{file}{table}trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n{}\n%%EOF\n", file.len()).into()
}

/// Taps a link, and waits for the download that the answer names.
async fn download(visit: &Visit, link: &str) -> Answer {
    let tapped = visit.tool("tap", json!({"ref": visit.reference(link)})).await.is("confirmed");
    assert!(tapped.observation.contains("! download "), "{tapped:?}");
    visit.tool("wait_for", json!({"job": tapped.get("job")})).await
}

async fn upload(api: &Api, name: &str, bytes: impl Into<reqwest::Body>) -> (u16, serde_json::Value) {
    Api::answer(api.request(Method::POST, "/v1/artifacts").query(&[("name", name)]).body(bytes)).await
}

#[tokio::test]
async fn a_download_and_a_pdf_become_artifacts_that_can_be_read() {
    let visit = Visit::start("<a href=/export>Export</a> <a href=/invoice.pdf>Invoice</a>", &[]).await;
    visit.site.serve(
        "/export",
        attachment("../../orders.csv", "id,total\r\n7,12.50\r\n").after(Duration::from_millis(100)),
    );
    visit.site.serve("/invoice.pdf", Resource::new("application/pdf", pdf("Total due 12.50")));
    let mut last = String::new();
    for (link, text) in [("Export", "\"7,12.50\""), ("Invoice", "Total due 12.50")] {
        last = download(&visit, link).await.is("none").get("artifactId").into();
        let read = visit.tool("read_artifact", json!({"artifactId": last})).await.is("none");
        assert!(read.observation.contains(text), "{read:?}");
    }
    let names = visit.api.get("/v1/artifacts").await.1["artifacts"].take();
    assert!(
        names[1]["name"].as_str().is_some_and(|name| name.ends_with("orders.csv") && !name.contains('/')),
        "{names}"
    );

    let other = visit.api.tool("acquire_device", json!({"temporary": true})).await;
    visit
        .api
        .tool("upload_file", json!({"handle": other.get("handle"), "artifactId": last}))
        .await
        .is("artifact_missing");
    visit.tool("read_artifact", json!({"artifactId": "af_made_up"})).await.is("artifact_missing");
}

#[tokio::test]
async fn quotas_stop_the_file_and_not_the_click() {
    let visit = Visit::start("<a href=/big>Big</a>", &["--artifact-quota-bytes", "1000"]).await;
    visit.site.serve("/big", attachment("big.bin", vec![7; 2000]));
    download(&visit, "Big").await.is("artifact_quota");
    assert_eq!(upload(&visit.api, "big.bin", vec![7; 8 << 20]).await.0, 409);
    let small = upload(&visit.api, "small.bin", vec![7; 600]).await.1["id"].take();
    assert_eq!(upload(&visit.api, "small.bin", vec![7; 600]).await.0, 409);
    assert_eq!(
        visit.api.send(Method::DELETE, &format!("/v1/artifacts/{}", small.as_str().unwrap())).await.0,
        204
    );
    assert_eq!(std::fs::read_dir(visit.installation.data().join("blobs/artifacts")).unwrap().count(), 0);

    let visit = Visit::start("<a href=/small>Small</a>", &["--max-running-jobs", "0"]).await;
    visit.site.serve("/small", attachment("small.bin", [7]));
    download(&visit, "Small").await.is("job_quota");
}

#[tokio::test]
async fn an_uploaded_file_is_read_as_saved_and_served_inert() {
    let installation = Installation::new();
    let server = installation.serve(&[]).await;
    let api = installation.api(&server, &[]).await;
    let read = async |name, bytes: Vec<u8>| {
        api.tool("read_artifact", json!({"artifactId": upload(&api, name, bytes).await.1["id"]})).await
    };
    let from_excel = "\u{feff}Größe\t7\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(read("sizes.txt", from_excel).await.is("none").observation.ends_with("\n\"Größe\\t7\""));
    read("archive.zip", vec![b'P', b'K', 3, 4, 0, 0, 0xff]).await.is("tool_failed");
    read("endless.pdf", pdf_drawing("/X Do")).await.is("tool_failed");
    read("cut.pdf", pdf("Total")[..200].into()).await.is("tool_failed");

    let page = upload(&api, "März \"1\".html", "<script>alert(1)</script>").await.1["id"].take();
    let served = api
        .request(Method::GET, &format!("/v1/artifacts/{}/content", page.as_str().unwrap()))
        .send()
        .await
        .unwrap();
    let header = |name| served.headers()[name].to_str().unwrap();
    assert_eq!(header("content-disposition"), "attachment; filename*=UTF-8''M%C3%A4rz%20_1_.html");
    assert_eq!(
        (header("content-type"), header("x-content-type-options")),
        ("application/octet-stream", "nosniff")
    );
    assert!(header("content-security-policy").starts_with("sandbox"));
}

#[tokio::test]
async fn a_stdio_agent_moves_files_in_and_out_of_its_project_and_no_further() {
    let (installation, site) = (Installation::new(), Site::start().await);
    let project = installation.project();
    std::fs::write(project.join("cv.txt"), "Ann Lee").unwrap();
    let mut client = installation.mcp(&["--allow-host", "localhost"]);
    let page = client.tool("acquire_device", json!({"url": site.page("/", UPLOAD_PAGE)})).await;
    let attach = |path: &str| json!({"handle": page.get("handle"), "ref": page.reference("Attach"), "path": path, "expect": "Got it"});
    for path in ["../data/master.key", "/etc/hostname", "missing.txt", "."] {
        client.tool("upload_file", attach(path)).await.is("tool_failed");
    }
    client.tool("upload_file", attach("cv.txt")).await.is("confirmed");
    assert_eq!(site.take_notes(), ["cv.txt: Ann Lee"]);

    let listed: serde_json::Value =
        serde_json::from_str(&client.tool("list_artifacts", json!({})).await.observation).unwrap();
    let save = |path: &str| json!({"artifactId": listed["id"], "path": path});
    client.tool("read_artifact", save("copies/new.txt")).await.is("none");
    assert_eq!(std::fs::read_to_string(project.join("copies/new.txt")).unwrap(), "Ann Lee");
    for path in ["cv.txt", "../outside.txt"] {
        client.tool("read_artifact", save(path)).await.is("tool_failed");
    }
    for (name, format) in [("a.png", image::ImageFormat::Png), ("b.JPG", image::ImageFormat::Jpeg)] {
        client.tool("screenshot", json!({"handle": page.get("handle"), "path": name})).await.is("none");
        assert_eq!(image::guess_format(&std::fs::read(project.join(name)).unwrap()).unwrap(), format);
    }
}

#[tokio::test]
async fn a_screenshot_over_rest_is_a_frame_for_its_taker_alone() {
    let visit = Visit::start("<h1>Shop</h1>", &[]).await;
    let frame =
        visit.api.post("/v1/tools/screenshot", json!({"deviceId": "browser-1"})).await.1["output"]["frameId"]
            .take();
    let path = format!("/v1/frames/{}", frame.as_str().unwrap());
    for path in [&path, "/v1/devices/browser-1/screen"] {
        let bytes = visit.api.request(Method::GET, path).send().await.unwrap().bytes().await.unwrap();
        assert!(image::load_from_memory(&bytes).unwrap().width() > 600);
    }
    assert_eq!(
        visit.installation.api_of_new(&visit.server, "bob@example.com", &[]).await.get(&path).await.0,
        404
    );
}
