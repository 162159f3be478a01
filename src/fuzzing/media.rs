//! Fuzzes the volume and video parsers.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::generate_tokens;
use crate::bake::volume::{HEADER_BYTES, VolumeHeader};
use crate::base::planes;
use crate::base::testing::make_seeded_config;
use crate::base::video::VideoFile;
use crate::system::video::{VideoReader, parse_report, y4m};

const Y4M_FIELDS: &str = "W1¦W3¦W0¦W-1¦W99999999999999999999¦H2¦H16384¦H¦F1:0¦F0:1¦F4294967295:1¦F1:4294967295¦F:¦A2:1¦A0:0¦\
    C420mpeg2¦C444¦XCOLORRANGE=FULL¦XBT709¦é¦\n¦FRAME\n";

fn generate_report_value() -> impl Strategy<Value = Value> {
    let texts = [
        "0:1",
        "1:0",
        "0:0",
        "-3:2",
        "1e308:1e-308",
        "N/A",
        "inf",
        "-1e308",
        "1e308",
        "1e308:1e308:0",
        "2.5",
        "yuv420p",
    ];
    let numbers = [json!(0), json!(1), json!(-90), json!(1e300), json!(u64::MAX), json!(null)];
    prop::sample::select(texts.map(Value::from).into_iter().chain(numbers).collect::<Vec<_>>())
}

proptest! {
    #![proptest_config(make_seeded_config())]

    #[test]
    fn volumes_are_fully_decoded_or_rejected(
        sides in prop::array::uniform3(prop_oneof![9 => 0..3u32, 1 => any::<u32>()]),
        channels in 0..6u8,
        format in prop::sample::select(vec![0u16, 0, 10, 10, 7]),
        truncated_bytes in prop_oneof![3 => Just(0), 1 => 0..30usize],
        is_srgb: bool,
    ) {
        let texels: usize = sides.iter().map(|&side| side.min(3) as usize).product();
        let samples = vec![7; texels * usize::from(channels) * if format == 10 { 4 } else { 1 }];
        let mut file = [b"BIN\0", sides.map(u32::to_le_bytes).as_flattened(), &[channels, 0], &format.to_le_bytes(), &samples].concat();
        file.truncate(file.len().saturating_sub(truncated_bytes));
        if let Ok(header) = VolumeHeader::parse(&file, file.len(), is_srgb) {
            prop_assert_eq!(header.decode_texels(&mut &file[HEADER_BYTES..]).unwrap().len(), header.extent.count_bytes());
        }
    }

    #[test]
    fn y4m_returns_complete_frames_or_is_rejected(fields in generate_tokens(Y4M_FIELDS, 4), frames in 0..3usize, time in -1e6..1e6) {
        let header = format!("YUV4MPEG2 {fields} W5 H3 F30:1\n");
        let size = y4m::Y4mHeader::from_stream(&mut header.as_bytes()).map(|header| header.size);
        let frame = [&b"FRAME\n"[..], &vec![90; size.map_or(7, planes::count_bytes)]].concat();
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, [header.as_bytes(), &frame.repeat(frames)].concat()).unwrap();
        if let Ok(Some(metadata)) = y4m::read_metadata(file.path()) {
            let byte_count = 4 * metadata.size.area();
            let mut reader = VideoReader::new(VideoFile::new(0, file.path(), metadata));
            if let Ok(frame) = reader.read_frame(time, None, true) {
                prop_assert_eq!(frame.map(<[u8]>::len), Some(byte_count));
            }
        }
    }

    #[test]
    fn ffprobe_reports_yield_valid_metadata_or_are_rejected(values in prop::array::uniform7(generate_report_value()), is_matroska: bool) {
        let [width, shape, start, duration, tag, rotation, format] = values;
        let report = json!({
            "streams": [{
                "codec_type": "video",
                "width": if width.is_u64() { width } else { json!(4) }, "height": 2, "pix_fmt": format,
                "sample_aspect_ratio": shape, "start_time": start, "duration": duration,
                "tags": { "DURATION": tag }, "side_data_list": [{ "rotation": rotation }],
            }],
            "format": { "format_name": if is_matroska { "matroska,webm" } else { "avi" }, "duration": duration },
        });
        if let Ok(parsed) = parse_report(&report.to_string()) {
            let metadata = parsed.metadata;
            prop_assert!(metadata.size.width > 0 && metadata.size.height > 0);
            prop_assert!(metadata.duration >= 0.0 && metadata.duration.is_finite() && metadata.first_timestamp.is_finite());
        }
    }
}
