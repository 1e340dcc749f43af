package install

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// stampFile holds the digest of a skill as it was installed. It marks the folder as ours and reveals edits.
const stampFile = ".bridge-installed"

// The values of Skill.Status.
const (
	Installed  = "installed"
	Updated    = "updated"
	Current    = "current"
	Removed    = "removed"
	KeptOwn    = "kept_own"
	KeptEdited = "kept_edited"
)

// Skill is what happened to one skill.
type Skill struct {
	Name   string `json:"name" doc:"The skill's name."`
	Path   string `json:"path" doc:"Its folder."`
	Status string `json:"status" doc:"installed, updated, current, removed, or kept_own or kept_edited if the user's was left."`
}

// Skills copies each top folder of skills that has a SKILL.md into configDir/skills. It replaces only what an
// earlier call installed and nobody has edited since.
func Skills(configDir string, skills fs.FS) ([]Skill, error) {
	return eachSkill(configDir, skills, func(skill Skill, source fs.FS) (string, error) {
		want, err := digest(source)
		switch {
		case err != nil:
			return "", err
		case skill.Status == "":
			return Installed, replace(skill.Path, source, want)
		case skill.Status == Current && stamp(skill.Path) != want:
			return Updated, replace(skill.Path, source, want)
		}
		return skill.Status, nil
	})
}

// RemoveSkills takes out what Skills installed, unless it was edited. Skills that are not there are not reported.
func RemoveSkills(configDir string, skills fs.FS) ([]Skill, error) {
	return eachSkill(configDir, skills, func(skill Skill, _ fs.FS) (string, error) {
		if skill.Status != Current {
			return skill.Status, nil
		}
		return Removed, replace(skill.Path, nil, "")
	})
}

// eachSkill gives act the present state of each shipped skill, and collects the states that it returns.
func eachSkill(configDir string, skills fs.FS, act func(Skill, fs.FS) (string, error)) ([]Skill, error) {
	files, err := fs.Glob(skills, "*/SKILL.md")
	if err != nil || len(files) == 0 {
		return nil, errors.New("no skills given: expected folders that hold a SKILL.md")
	}
	report := []Skill{}
	for _, file := range files {
		name := path.Dir(file)
		skill := Skill{Name: name, Path: filepath.Join(configDir, "skills", name)}
		source, _ := fs.Sub(skills, name) // a name from Glob is valid
		if skill.Status, err = examine(skill.Path); err == nil {
			skill.Status, err = act(skill, source)
		}
		if err != nil {
			return report, fmt.Errorf("skill %s: %w", skill.Path, err)
		}
		if skill.Status != "" {
			report = append(report, skill)
		}
	}
	return report, nil
}

// examine returns "" if nothing is at dir, Current if it is as we installed it, and otherwise why it must be kept.
func examine(dir string) (string, error) {
	info, err := os.Lstat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	if !info.IsDir() || stamp(dir) == "" {
		return KeptOwn, nil
	}
	if sum, err := digest(os.DirFS(dir)); err != nil || sum != stamp(dir) {
		return KeptEdited, err
	}
	return Current, nil
}

// IsOurs reports whether the skill in dir is one that Skills has installed.
func IsOurs(dir string) bool { return stamp(dir) != "" }

func stamp(dir string) string {
	data, _ := os.ReadFile(filepath.Join(dir, stampFile))
	return string(data)
}

// digest sums the names and contents of a skill's files, less those that file managers leave behind.
func digest(skill fs.FS) (string, error) {
	sum := sha256.New()
	err := fs.WalkDir(skill, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || slices.Contains([]string{stampFile, ".DS_Store", "Thumbs.db"}, entry.Name()) {
			return err
		}
		var data []byte
		if entry.Type().IsRegular() {
			data, err = fs.ReadFile(skill, name)
		}
		_, _ = fmt.Fprintf(sum, "%q %x\n", name, sha256.Sum256(data))
		return err
	})
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}

// replace swaps dir for a copy of source, or for nothing. It works by renaming, so that a crash cannot leave half a
// skill, which would count as edited for ever.
func replace(dir string, source fs.FS, sum string) error {
	parent := filepath.Dir(dir)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(parent, ".bridge-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	fresh := filepath.Join(scratch, "new")
	if source != nil {
		if err := os.CopyFS(fresh, source); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(fresh, stampFile), []byte(sum), 0o644); err != nil {
			return err
		}
	}
	if err := os.Rename(dir, filepath.Join(scratch, "old")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if source == nil {
		return nil
	}
	return os.Rename(fresh, dir)
}
