//! Screenshots at a size that models take unscaled, and the way back from their pixels to the screen.

use fast_image_resize::Resizer;
use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8x3;
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, RgbImage};
use tapwright_core::{Fault, FaultCode};
use tapwright_device::Image;

use super::Handset;
use crate::tree::{Area, Display, Point, Reading};

const LONGEST_SIDE: f64 = 1280.0;
const QUALITY: u8 = 80;

/// Left, top, width and height, in pixels.
pub(super) type Part = [u32; 4];

fn fitted(width: f64, height: f64) -> (f64, f64) {
    let scale = (LONGEST_SIDE / width.max(height)).min(1.0);
    ((width * scale).round().max(1.0), (height * scale).round().max(1.0))
}

pub(super) fn on_screen(display: &Display, x: f64, y: f64) -> Result<Point, Fault> {
    let (across, down) = (f64::from(display.size.0), f64::from(display.size.1));
    let (width, height) = fitted(across * display.density, down * display.density);
    if !(0.0..width).contains(&x) || !(0.0..height).contains(&y) {
        let message =
            format!("{x},{y} is outside the screenshot, which is {width} by {height} now. Take a new one.");
        return Err(FaultCode::ElementOffscreen.because(message));
    }
    Ok(((x * across / width) as i32, (y * down / height) as i32))
}

pub(super) fn pixels_of(reading: &Reading, index: usize) -> Part {
    let bounds = reading.element(index).bounds.within(&reading.whole());
    [bounds.left, bounds.top, bounds.width(), bounds.height()]
        .map(|it| (f64::from(it) * reading.display.density) as u32)
}

pub(super) async fn take(handset: &mut dyn Handset, part: Option<Part>) -> Result<Image, Fault> {
    let bytes = handset.capture().await?;
    let shrunk = tokio::task::spawn_blocking(move || shrink(&bytes, part))
        .await
        .unwrap_or_else(|error| Err(error.into()));
    if !matches!(shrunk, Ok((_, false)))
        && let Some(reason) = handset.why_black().await?
    {
        return Err(FaultCode::ToolFailed.because(reason));
    }
    shrunk.map(|(image, _)| image).map_err(|error| {
        FaultCode::ToolFailed.because(format!("The phone gave no usable picture ({error}). Use snapshot."))
    })
}

/// The picture, and whether the screen is black between its bars.
fn shrink(
    bytes: &[u8],
    part: Option<Part>,
) -> Result<(Image, bool), Box<dyn std::error::Error + Send + Sync>> {
    let mut whole = image::load_from_memory(bytes)?;
    let is_black = is_black(&whole);
    if let Some([left, top, width, height]) = part {
        whole = whole.crop_imm(left, top, width, height);
    }
    let (width, height) = fitted(whole.width().into(), whole.height().into());
    let (whole, mut small) = (whole.into_rgb8(), RgbImage::new(width as u32, height as u32));
    // Naming the pixel type spares the build a resizer for each of a dozen others.
    let source = TypedImageRef::<U8x3>::from_buffer(whole.width(), whole.height(), &whole)?;
    let mut target = TypedImage::<U8x3>::from_buffer(small.width(), small.height(), &mut small)?;
    Resizer::new().resize_typed(&source, &mut target, None)?;
    let mut bytes = Vec::new();
    JpegEncoder::new_with_quality(&mut bytes, QUALITY).encode_image(&small)?;
    Ok((
        Image { media_type: "image/jpeg".into(), bytes, width: small.width(), height: small.height() },
        is_black,
    ))
}

fn is_black(picture: &DynamicImage) -> bool {
    use image::GenericImageView;
    let (width, height) = picture.dimensions();
    // Only the upper part, since a keyboard is pictured even over a secure window.
    let mut samples =
        (8..32).flat_map(|row| (8..56).map(move |column| (width * column / 64, height * row / 64)));
    samples.all(|(x, y)| picture.get_pixel(x, y).0[..3].iter().all(|channel| *channel < 8))
}
