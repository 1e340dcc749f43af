package voice

import (
	"cmp"
	"context"
	"os"
	"strconv"
	"time"

	"bridge/host/sys/fault"
)

// containers leaves out playlists and scripts, with which a stranger's "audio" could make ffmpeg
// read other files.
const containers = "ogg,wav,mp3,mov,matroska,flac,aac,amr,aiff,caf,avi,flv,asf,mpeg,mpegts"

func (j job) ffmpeg(ctx context.Context, code string, args ...string) error {
	_, err := j.run(ctx, code, "", append([]string{cmp.Or(j.FFmpeg, "ffmpeg"), "-nostdin", "-v", "error", "-y"}, args...)...)
	return err
}

// decode writes the sound of any file as 16-bit mono, in the format "wav" or "s16le", and returns
// its length. Past MaxDuration it stops and fails.
func (j job) decode(ctx context.Context, from, to, format string, rate int) (time.Duration, error) {
	err := j.ffmpeg(ctx, BadAudio, "-protocol_whitelist", "file", "-format_whitelist", containers, "-i", "file:"+from,
		"-vn", "-map_metadata", "-1", "-t", strconv.Itoa(int(j.MaxDuration.Seconds())+2),
		"-ar", strconv.Itoa(rate), "-ac", "1", "-c:a", "pcm_s16le", "-bitexact", "-f", format, "file:"+to)
	if err != nil {
		return 0, err
	}
	info, err := os.Stat(to)
	if err != nil {
		return 0, err
	}
	length := time.Duration(info.Size()/2) * time.Second / time.Duration(rate)
	return length, j.checkLength(length)
}

func (j job) checkLength(length time.Duration) error {
	if length > j.MaxDuration {
		return fault.New(TooLong, "the audio is longer than %v", j.MaxDuration)
	}
	return nil
}

// encode makes the OGG/Opus that Telegram shows as a voice note. An hour of it is 14 MB, which is
// also under the upload limit of transcription services.
func (j job) encode(ctx context.Context, from, to string, rate int) error {
	return j.ffmpeg(ctx, Failed, "-f", "s16le", "-ar", strconv.Itoa(rate), "-ac", "1", "-i", "file:"+from,
		"-ar", "48000", "-c:a", "libopus", "-b:a", "32k", "-application", "voip", "-f", "ogg", "file:"+to)
}
