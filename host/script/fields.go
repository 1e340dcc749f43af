package script

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Field is a struct field as Lua sees it.
type Field struct {
	Name     string
	Doc      string
	Enum     []string
	Optional bool
	Type     reflect.Type
	LuaType  string // the type to document, where Type says too little

	index []int
}

var fieldCache sync.Map // reflect.Type to []Field

// Fields returns the fields of a struct that have a json name, with those of embedded structs in their place.
// The caller must not change the result.
func Fields(t reflect.Type) []Field {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.([]Field)
	}
	var fields []Field
	for f := range t.Fields() {
		name, flags, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case f.Anonymous && name == "" && f.Type.Kind() == reflect.Struct:
			for _, inner := range Fields(f.Type) {
				inner.index = slices.Concat(f.Index, inner.index)
				fields = append(fields, inner)
			}
		case f.IsExported() && name != "" && name != "-":
			field := Field{Name: name, Doc: f.Tag.Get("doc"), Type: f.Type, LuaType: f.Tag.Get("lua"), index: f.Index}
			field.Optional = f.Type.Kind() == reflect.Pointer ||
				strings.Contains(flags, "omitempty") || strings.Contains(flags, "omitzero")
			if choices := f.Tag.Get("enum"); choices != "" {
				field.Enum = strings.Split(choices, ",")
			}
			fields = append(fields, field)
		}
	}
	fieldCache.Store(t, fields)
	return fields
}

// nearest returns the name that is fewest edits from word, or "" if none is close.
func nearest(word string, names []string) string {
	const longest = 100 // nothing longer is a slip of the finger
	if len(word) > longest {
		return ""
	}
	best, least := "", max(2, len(word)/3)+1
	for _, name := range names {
		if d := distance(strings.ToLower(word), strings.ToLower(name)); d < least {
			best, least = name, d
		}
	}
	return best
}

// distance is the Levenshtein distance in bytes.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
