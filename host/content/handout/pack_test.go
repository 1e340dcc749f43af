package handout

import (
	"archive/zip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bridge/host/chat/telegram"
	"bridge/host/config"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
)

func TestNoSecretIsPackedByAnyPath(t *testing.T) {
	root := t.TempDir()
	in := func(name string) string { return filepath.Join(root, name) }
	cfg := &config.Config{Paths: config.PathsIn(in("home")), Token: "42:" + strings.Repeat("s3cr", 9)}
	secrets := []string{"home/.env", "home/lua/init.lua", "home/state/x", "home/logs/x", "app/.env", "app/.ssh/config", "app/gh/hosts.yml", "app/A.PEM"}
	open := []string{"app/.env.example", "app/src/ünï code.go", "home/workspace/plan"}
	content := map[string]string{"app/copy.txt": strings.Repeat("x", 1<<20-9) + " " + cfg.Token, "app/.git/HEAD": "x", "empty": ""}
	const begin = "-----BEGIN RSA PRIVATE" + " KEY-----"
	for _, name := range slices.Concat(secrets, open) {
		content[name] = "text that mentions " + begin + "\n"
	}
	key := strings.Repeat("MIIE", 16)
	content["app/deploy"], content["app/shop-4f2a.json"] = begin+"\r\nProc-Type: 4,ENCRYPTED\r\n\r\n"+key, `{"key": "`+begin+`\n`+key
	for name, text := range content {
		if err := files.Write(in(name), []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	secrets = append(secrets, "app/copy.txt", "home/state", "app/.ssh", "app/deploy", "app/shop-4f2a.json", "app/.git", "app/.git/HEAD")
	if os.Symlink(in("app/.env"), in("soft")) == nil && os.Symlink(in("home/state"), in("way")) == nil && os.Link(cfg.Env, in("hard")) == nil {
		secrets = append(secrets, "soft", "way", "way/x", "hard")
	}
	for _, name := range secrets {
		if packed, err := Pack(t.Context(), cfg, in(name), in("out")); fault.Code(err) != Secret || packed.Path != "" {
			t.Errorf("%s gives %+v, %v", name, packed, err)
		}
	}

	packed, err := Pack(t.Context(), cfg, root, in("out"))
	if err != nil {
		t.Fatal(err)
	}
	archive, err := zip.OpenReader(packed.Path)
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	var names []string
	for _, file := range archive.File {
		names = append(names, file.Name)
	}
	if slices.Sort(names); !slices.Equal(names, slices.Insert(open, 2, "empty")) || packed.Files != 4 || packed.LeftOut < 10 {
		t.Errorf("%+v holds %q", packed, names)
	}

	if err := os.Truncate(in("home/workspace/plan"), telegram.MaxUpload+1); err != nil {
		t.Fatal(err)
	}
	for name, code := range map[string]string{"empty": Empty, "home/workspace/plan": TooBig} {
		if _, err := Pack(t.Context(), cfg, in(name), in("out")); fault.Code(err) != code {
			t.Errorf("%s gives %v", name, err)
		}
	}
}
