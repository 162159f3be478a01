//! Metadata removal for WebM. Elements are overwritten with Void elements, so cue and seek offsets stay valid.

use std::ops::Range;

use super::binary::read_big_endian;

const SEGMENT: usize = 0x1853_8067;
const SEEK_HEAD: usize = 0x114d_9b74;
const SEEK: usize = 0x4dbb;
const SEEK_ID: usize = 0x53ab;
const INFO: usize = 0x1549_a966;
const MUXING_APP: usize = 0x4d80;
const WRITING_APP: usize = 0x5741;
const TRACKS: usize = 0x1654_ae6b;
const TRACK_ENTRY: usize = 0xae;
const TRACK_NUMBER: usize = 0xd7;
const TRACK_TYPE: usize = 0x83;
const CLUSTER: usize = 0x1f43_b675;
const BLOCK_GROUP: usize = 0xa0;
const BLOCK: usize = 0xa1;
const SIMPLE_BLOCK: usize = 0xa3;
const VOID: u8 = 0xec;

/// The IDs of the removed elements: Tags, Attachments, Chapters, Title, DateUTC, the three segment file names, a
/// track's Name, Void, and CRC-32, whose checksum would no longer match.
const REMOVED_IDS: [usize; 11] =
    [0x1254_c367, 0x1941_a469, 0x1043_a770, 0x7ba9, 0x4461, 0x7384, 0x3c_83ab, 0x3e_83bb, 0x536e, 0xec, 0xbf];

/// Reads the variable-length integer at `offset`. Returns its value without the length marker, and its size.
fn read_variable_integer(bytes: &[u8], offset: usize) -> Option<(usize, usize)> {
    let size = 8 - bytes.get(offset)?.checked_ilog2()? as usize;
    Some((read_big_endian(bytes, offset, size)? ^ 1 << (7 * size), size))
}

/// Reads the ID and the payload range of the element at `offset`. An unknown size can extend past `bytes`.
fn read_element_header(bytes: &[u8], offset: usize) -> Option<(usize, Range<usize>)> {
    let (_, id_size) = read_variable_integer(bytes, offset)?;
    let (payload_size, size_length) = read_variable_integer(bytes, offset + id_size)?;
    let start = offset + id_size + size_length;
    Some((read_big_endian(bytes, offset, id_size)?, start..start + payload_size))
}

/// Returns the payload of the first child of `parent_payload` that has `expected_id`.
fn find_child(parent_payload: &[u8], expected_id: usize) -> Option<&[u8]> {
    let mut offset = 0;
    loop {
        let (id, payload) = read_element_header(parent_payload, offset)?;
        if id == expected_id {
            return parent_payload.get(payload);
        }
        offset = payload.end;
    }
}

fn read_child_integer(parent_payload: &[u8], id: usize) -> Option<usize> {
    find_child(parent_payload, id).and_then(|payload| read_big_endian(payload, 0, payload.len()))
}

pub fn strip_matroska(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut output = bytes.to_vec();
    let mut removed_tracks = std::collections::HashSet::new();
    let mut offset = 0;
    while offset < bytes.len() {
        let (id, range) = read_element_header(bytes, offset)?;
        // Children are visited in file order without their parent's size, which live recordings leave unknown.
        if [SEGMENT, SEEK_HEAD, INFO, TRACKS, CLUSTER].contains(&id) {
            offset = range.start;
            continue;
        }
        let payload = bytes.get(range.clone())?;
        let is_removed = match id {
            SEEK => REMOVED_IDS.contains(&read_child_integer(payload, SEEK_ID)?),
            // Types 1 and 2 are video and audio. Drones log their position in subtitle tracks.
            TRACK_ENTRY if !matches!(read_child_integer(payload, TRACK_TYPE)?, 1 | 2) => {
                removed_tracks.insert(read_child_integer(payload, TRACK_NUMBER)?);
                true
            }
            SIMPLE_BLOCK => removed_tracks.contains(&read_variable_integer(payload, 0)?.0),
            BLOCK_GROUP => removed_tracks.contains(&read_variable_integer(find_child(payload, BLOCK)?, 0)?.0),
            _ => REMOVED_IDS.contains(&id),
        };
        if is_removed {
            write_void_element(&mut output[offset..range.end]);
        } else if id == MUXING_APP || id == WRITING_APP {
            // The specification requires MuxingApp and WritingApp, so only their payloads are zeroed.
            output[range.clone()].fill(0);
        }
        offset = if id == TRACK_ENTRY && !is_removed { range.start } else { range.end };
    }
    Some(output)
}

/// Fills `element`, which has at least 2 bytes, with one Void element.
fn write_void_element(element: &mut [u8]) {
    let size_length = (element.len() - 1).min(8);
    let encoded_size = (element.len() - 1 - size_length) as u64 | 1 << (7 * size_length);
    element.fill(0);
    element[0] = VOID;
    element[1..=size_length].copy_from_slice(&encoded_size.to_be_bytes()[8 - size_length..]);
}
