package install

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

const jsonSpace = " \t\r\n"

// document is JSON text that is edited in place, so that every byte outside an edit stays as its author wrote it.
type document struct {
	text    string
	newline string
	indent  string
}

// node is a value in a document. It is stale after the next edit.
type node struct {
	gjson.Result
	key   string
	start int // the offset of its key, or of the value if it has none
	depth int
}

func newDocument(text string) *document {
	d := &document{text: text, newline: "\n", indent: "  "}
	if strings.Contains(text, "\r\n") {
		d.newline = "\r\n"
	}
	if members := d.root().children(); len(members) > 0 {
		before := text[:members[0].start]
		if indent := before[strings.LastIndexByte(before, '\n')+1:]; strings.TrimSpace(indent) == "" {
			d.indent = indent
		}
	}
	return d
}

func (d *document) root() node {
	root := gjson.Parse(strings.Trim(d.text, jsonSpace))
	root.Index = len(d.text) - len(strings.TrimLeft(d.text, jsonSpace))
	return node{Result: root}
}

func (n node) end() int { return n.Index + len(n.Raw) }

func (n node) children() (children []node) {
	if n.Type != gjson.JSON {
		return nil
	}
	for key, value := range n.ForEach {
		child := node{value, key.Str, value.Index, n.depth + 1}
		if n.IsObject() {
			child.start = key.Index
		}
		children = append(children, child)
	}
	return children
}

// member returns the last value of that key, which is the one that JavaScript keeps.
func (n node) member(key string) (found node) {
	for _, child := range n.children() {
		if child.key == key {
			found = child
		}
	}
	return found
}

// add appends value to an array, or under key to an object.
func (d *document) add(parent node, key string, value any) error {
	margin := strings.Repeat(d.indent, parent.depth)
	var item bytes.Buffer
	item.WriteString("\n" + margin + d.indent)
	if parent.IsObject() {
		item.Write(gjson.AppendJSONString(nil, key))
		item.WriteString(": ")
	}
	encoder := json.NewEncoder(&item)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(margin+d.indent, d.indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	from, to, text := parent.Index+1, parent.end()-1, item.String()+margin
	if children := parent.children(); len(children) > 0 {
		from = children[len(children)-1].end()
		to, text = from, ","+strings.TrimSuffix(item.String(), "\n")
	}
	d.text = d.text[:from] + strings.ReplaceAll(text, "\n", d.newline) + d.text[to:]
	return nil
}

// remove takes child out of parent, undoing add to the byte.
func (d *document) remove(parent, child node) {
	from, to := parent.Index+1, parent.end()-1
	children := parent.children()
	for i, other := range children {
		if other.start == child.start && i > 0 {
			from, to = children[i-1].end(), child.end()
		} else if other.start == child.start && len(children) > 1 {
			from, to = child.start, children[1].start
		}
	}
	d.text = d.text[:from] + d.text[to:]
}
