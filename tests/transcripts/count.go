package transcripts

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// Count totals the transcripts under configDir with encoding/json, as a check on faster ways.
func Count(configDir string) (Totals, error) {
	var total Totals
	largest := map[string]Totals{}
	err := filepath.WalkDir(filepath.Join(configDir, "projects"), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".jsonl" {
			return err
		}
		data, err := os.ReadFile(path)
		for line := range bytes.Lines(data) {
			id, usage, ok := Decode(line)
			if ok && id == "" {
				total.add(usage)
			} else if old, seen := largest[id]; ok && (!seen || usage.sum() > old.sum()) {
				largest[id] = usage
			}
		}
		return err
	})
	for _, usage := range largest {
		total.add(usage)
	}
	return total, err
}

func (t Totals) sum() int64 { return t.Input + t.Output + t.CacheCreation + t.CacheRead }

// Decode returns the message id and the usage of a line, if it is one that counts. It leaves out what iterations add.
func Decode(line []byte) (id string, usage Totals, ok bool) {
	var entry map[string]any
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.UseNumber()
	if !json.Valid(line) || decoder.Decode(&entry) != nil {
		return "", Totals{}, false
	}
	message := child(entry, "message")
	if child(message, "usage") == nil {
		entry = child(child(entry, "data"), "message")
		message = child(entry, "message")
	}
	fields := child(message, "usage")
	timestamp, _ := entry["timestamp"].(string)
	ok = fields != nil && message["model"] != "<synthetic>" &&
		new(time.Time).UnmarshalText([]byte(timestamp)) == nil
	count := func(fields map[string]any, key string) int64 {
		number, _ := fields[key].(json.Number)
		n, err := strconv.ParseUint(string(number), 10, 63)
		ok = ok && (fields[key] == nil || err == nil && n <= 1e11)
		return int64(n)
	}
	parts := child(fields, "cache_creation")
	written := max(count(fields, "cache_creation_input_tokens"), count(parts, "ephemeral_5m_input_tokens")+count(parts, "ephemeral_1h_input_tokens"))
	usage = Totals{count(fields, "input_tokens"), count(fields, "output_tokens"), written, count(fields, "cache_read_input_tokens"), 1}
	id, _ = message["id"].(string)
	return id, usage, ok
}

func child(parent map[string]any, key string) map[string]any {
	value, _ := parent[key].(map[string]any)
	return value
}
