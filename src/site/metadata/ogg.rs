//! Metadata removal for Ogg. Comment packets are zeroed in place, so pagination and granule positions are unchanged.

use std::collections::HashMap;

use symphonia::core::checksum::Crc32;
use symphonia::core::io::Monitor;

use super::binary::read_little_endian_u32;

const PAGE_HEADER_SIZE: usize = 27;

/// The signature of each codec's first packet, and the header of a comment packet with no vendor or entries. The
/// Vorbis header ends with a framing bit.
const CODECS: [(&[u8], &[u8]); 3] = [
    (b"\x01vorbis", b"\x03vorbis\0\0\0\0\0\0\0\0\x01"),
    (b"OpusHead", b"OpusTags"),
    (b"\x80theora", b"\x81theora"),
];

/// The parsing state of one logical bitstream.
#[derive(Default)]
struct OggStream<'a> {
    /// The first segment of the first packet, which identifies the codec.
    identification: &'a [u8],
    packet_index: usize,
    /// The offset of the next segment in the current packet.
    packet_offset: usize,
    /// If the current packet is metadata, the bytes that replace its start. The remainder is zeroed.
    replacement: Option<Vec<u8>>,
}

impl<'a> OggStream<'a> {
    /// Sets `replacement` for the packet whose first segment is `segment`. Returns `None` for an unknown codec.
    fn start_packet(&mut self, segment: &'a [u8]) -> Option<()> {
        if self.packet_index == 0 {
            self.identification = segment;
        }
        self.replacement = if self.identification.starts_with(b"\x7fFLAC") {
            // The second packet must remain a comment block. Later metadata blocks become padding (type 1).
            match *segment {
                [block_type @ 0..=0xfe, high, middle, low, ..] if self.packet_index > 0 => {
                    let block_type = if self.packet_index == 1 { block_type } else { block_type & 0x80 | 1 };
                    Some(vec![block_type, high, middle, low])
                }
                _ => None,
            }
        } else if self.identification.starts_with(b"fishead\0") {
            // A skeleton stream holds only timing and an index.
            None
        } else {
            let (_, comment) = CODECS.iter().find(|(prefix, _)| self.identification.starts_with(prefix))?;
            (self.packet_index == 1).then(|| comment.to_vec())
        };
        Some(())
    }
}

pub fn strip_ogg(mut bytes: &[u8]) -> Option<Vec<u8>> {
    const FIRST_PAGE_FLAG: u8 = 2;
    let mut streams: HashMap<usize, OggStream> = HashMap::new();
    let mut output = Vec::new();
    while bytes.starts_with(b"OggS") {
        let header = bytes.split_off(..PAGE_HEADER_SIZE + usize::from(*bytes.get(PAGE_HEADER_SIZE - 1)?))?;
        let stream = streams.entry(read_little_endian_u32(header, 14)?).or_default();
        if header[5] & FIRST_PAGE_FLAG != 0 {
            *stream = OggStream::default();
        }
        let mut page = header.to_vec();
        for &segment_size in &header[PAGE_HEADER_SIZE..] {
            let segment = bytes.split_off(..usize::from(segment_size))?;
            if stream.packet_offset == 0 {
                stream.start_packet(segment)?;
            }
            let offsets = stream.packet_offset..stream.packet_offset + segment.len();
            stream.packet_offset = offsets.end;
            match &stream.replacement {
                Some(replacement) => page.extend(offsets.map(|offset| replacement.get(offset).unwrap_or(&0))),
                None => page.extend(segment),
            }
            if segment_size < u8::MAX {
                (stream.packet_index, stream.packet_offset) = (stream.packet_index + 1, 0);
            }
        }
        page[22..26].fill(0);
        let mut checksum = Crc32::new(0);
        checksum.process_buf_bytes(&page);
        page[22..26].copy_from_slice(&checksum.crc().to_le_bytes());
        output.extend(page);
    }
    Some(output)
}
