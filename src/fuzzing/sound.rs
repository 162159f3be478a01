//! Fuzzes the sound decoders with files encoded by ffmpeg, with some bytes changed and optionally truncated.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;

use crate::base::assets::Assets;
use crate::base::diagnostic::Result;
use crate::base::memory_assets::MemoryAssets;
use crate::base::testing::make_seeded_config;
use crate::sound::{SoundDecoder, SoundMetadata};

/// Seed files. They are short, so that many mutations fall in their headers.
static FILES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let directory = tempfile::tempdir().unwrap();
    let outputs = [
        "-t 0.005 a.wav",
        "a.flac",
        "a.mp3",
        "a.ogg",
        "a.opus",
        "a.m4a",
        "-c:a alac -t 0.02 alac.m4a",
        "-c:a libopus -strict -2 opus.mp4",
        "-c:a pcm_s16le -t 0.005 a.mov",
    ];
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args("-nostdin -v error -f lavfi -i sine=d=0.1".split(' ')).current_dir(&directory);
    for output in outputs {
        ffmpeg.args("-fflags +bitexact -ac 2".split(' ')).args(output.split(' '));
    }
    assert!(ffmpeg.status().unwrap().success());
    let read =
        |output: &str| std::fs::read(directory.path().join(output.rsplit(' ').next().unwrap())).unwrap();
    outputs.map(read).into()
});

fn decode_sound(bytes: &[u8]) -> Result<()> {
    let asset =
        MemoryAssets::new("a.glsl").with_file("song", bytes).find_file(Path::new("a.glsl"), "song")?;
    let metadata = SoundMetadata::from_asset(&asset)?;
    SoundDecoder::new(asset.open_reader()?, &asset.path, &metadata)?.check_integrity()
}

proptest! {
    #![proptest_config(make_seeded_config())]

    #[test]
    fn sound_files_are_decoded_or_rejected(
        file in any::<Index>(),
        changes in prop::collection::vec((any::<Index>(), prop_oneof![Just(0), Just(1), Just(255), any::<u8>()]), 1..6),
        end in prop::option::weighted(0.1, any::<Index>()),
    ) {
        let mut bytes = file.get(&FILES).clone();
        for (index, byte) in changes {
            *index.get_mut(&mut bytes) = byte;
        }
        bytes.truncate(end.map_or(bytes.len(), |end| end.index(bytes.len())));
        if let Err(error) = decode_sound(&bytes) {
            prop_assert!(error.message.contains("song"), "{}", error.message);
        }
    }
}
