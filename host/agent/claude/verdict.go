package claude

// heedVerdict runs before each start of the program, which may have updated itself since the last. A doubted one gets no sandbox.
func (p *Process) heedVerdict() error {
	if p.judge != nil {
		v := p.judge()
		p.older = subjectAt(p.executable).Compare(v.Version) < 0
		if p.careful = p.careful || v.Careful(); v.Refusal() != nil {
			return v.Refusal()
		}
	}
	if p.careful {
		p.spec.Sandbox = nil
	}
	return nil
}

// askingForAll has every use of a file come to turn.permit too, so that nothing rests on the guard's hook.
func (p permissions) askingForAll() permissions {
	p.Ask = append(p.Ask, toolRead, toolGlob, toolGrep, toolEdit, toolWrite, toolNotebook)
	return p
}
