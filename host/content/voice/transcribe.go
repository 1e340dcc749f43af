package voice

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"mime/multipart"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bridge/host/sys/fault"
)

const (
	hearingRate = 16000
	maxUpload   = 25 << 20
)

// Transcribe returns the words in an audio or video file, which it leaves in place. A command
// gets a 16 kHz WAV file as {input} and prints the text. An endpoint gets OGG, so it needs no
// ffmpeg for a voice note.
func (e Engine) Transcribe(ctx context.Context, path string) (string, error) {
	return work(ctx, e, func(ctx context.Context, j job) (text string, err error) {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			return "", fault.New(BadAudio, "there is no audio file at %s", path)
		}
		if j.URL == "" {
			text, err = j.hearLocally(ctx, path)
		} else {
			text, err = j.hearRemotely(ctx, path, info.Size())
		}
		// Engines break lines where they please, and whisper.cpp has a word for silence.
		text = strings.Join(strings.Fields(strings.ReplaceAll(text, "[BLANK_AUDIO]", "")), " ")
		if err == nil && text == "" {
			return "", fault.New(NoSpeech, "the engine heard no words")
		}
		return strings.ToValidUTF8(text, "\ufffd"), err
	})
}

func (j job) hearLocally(ctx context.Context, path string) (string, error) {
	switch j.Preset {
	case "":
	case "whisper.cpp":
		if info, err := os.Stat(j.Model); err != nil || info.IsDir() {
			return "", fault.New(MissingModel, "there is no model file at %q: set model to one such as ggml-base.bin", j.Model)
		}
		j.Command = []string{"whisper-cli", "-m", "{model}", "-f", "{input}", "-l", "{language}", "-nt", "-np"}
	default:
		return "", fault.New(BadConfig, "the preset %q is unknown: use whisper.cpp, or give a command", j.Preset)
	}
	wav := j.file("in.wav")
	args, err := j.fill("{input}", wav)
	if err != nil {
		return "", err
	}
	if _, err := j.decode(ctx, path, wav, "wav", hearingRate); err != nil {
		return "", err
	}
	text, err := j.run(ctx, Failed, "", args...)
	if err == nil && len(text) > maxAnswer {
		err = fault.New(Failed, "%s printed more than %d MB: it must print only the transcript", filepath.Base(args[0]), maxAnswer>>20)
	}
	return text, err
}

func (j job) hearRemotely(ctx context.Context, path string, size int64) (string, error) {
	if size > maxUpload || !slices.Contains([]string{".oga", ".ogg", ".opus"}, strings.ToLower(filepath.Ext(path))) {
		if _, err := j.decode(ctx, path, j.file("in.pcm"), "s16le", hearingRate); err != nil {
			return "", err
		}
		path = j.file("in.ogg")
		if err := j.encode(ctx, j.file("in.pcm"), path, hearingRate); err != nil {
			return "", err
		}
	}
	audio, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	var body, answer bytes.Buffer
	form := multipart.NewWriter(&body)
	// Writing to memory cannot fail.
	_ = form.WriteField("model", cmp.Or(j.Model, "whisper-1"))
	_ = form.WriteField("response_format", "json")
	if j.Language != "" && j.Language != "auto" {
		_ = form.WriteField("language", j.Language)
	}
	file, _ := form.CreateFormFile("file", "audio.ogg") // services refuse Telegram's .oga
	_, _ = file.Write(audio)
	_ = form.Close()
	if err := j.post(ctx, "transcriptions", form.FormDataContentType(), &body, &answer, maxAnswer); err != nil {
		return "", err
	}
	var result struct{ Text *string }
	if json.Unmarshal(answer.Bytes(), &result) != nil || result.Text == nil {
		return "", fault.New(Failed, "the answer holds no transcript: check that the url is an OpenAI-compatible API")
	}
	return *result.Text, nil
}
