package kernel

func supported() []*isa { return []*isa{portable} }
