// A line of the snapshot. Lines are kept between looks, and made anew only where the page changed.

/** The bits of `tapwright_screen::States`. */
export enum State {
  Checked = 1,
  Mixed = 1 << 1,
  Pressed = 1 << 2,
  Selected = 1 << 3,
  Expanded = 1 << 4,
  Collapsed = 1 << 5,
  Disabled = 1 << 6,
  Readonly = 1 << 7,
  Required = 1 << 8,
  Invalid = 1 << 9,
  Busy = 1 << 10,
  Modal = 1 << 11,
  Multiple = 1 << 12,
  Scrollable = 1 << 13,
  Draggable = 1 << 14,
  Password = 1 << 15,
  Filled = 1 << 16,
  Focused = 1 << 17,
  Target = 1 << 24,
  Editable = 1 << 25,
  Ticking = 1 << 26,
}

export type Attribute = [
  name:
    | "url"
    | "level"
    | "type"
    | "placeholder"
    | "options"
    | "text"
    | "min"
    | "max"
    | "error"
    | "hint"
    | "sort",
  text: string,
];

const NONE: readonly never[] = [];

export class Line {
  value = "";
  attributes: readonly Attribute[] = NONE;
  states = 0;
  children: readonly Line[] = NONE;
  /** How many lines it and its descendants are. */
  size = 1;
  holdsTarget = false;
  /** Where the driver's copy has it, or -1 if it has none. */
  sentAt = -1;
  sentDepth = 0;

  constructor(
    readonly key: number,
    /** Where it is on the page. */
    readonly node: Node,
    public role: string,
    public name: string,
  ) {}

  is(state: State): boolean {
    return (this.states & state) !== 0;
  }

  adopt(children: readonly Line[]): this {
    this.children = children.length > 0 ? children : NONE;
    this.holdsTarget = this.is(State.Target);
    for (const child of children) {
      this.size += child.size;
      this.holdsTarget ||= child.holdsTarget;
    }
    return this;
  }

  note(name: Attribute[0], text: string | null | undefined): void {
    if (text) this.attributes = [...this.attributes, [name, text]];
  }
}

/** Text that flows on with its neighbours. */
export interface Run {
  readonly text: string;
  readonly node: Node;
  /** The element that the text is directly in. */
  readonly holder: Element;
}

export function runOf(holder: Element, text: string, node: Node = holder): Run {
  return { text, node, holder };
}

/** What an element hands to its parent. `null` ends a line of text. */
export type Piece = Line | Run | null;

export function isRow(line: Line): boolean {
  return /^(row|listitem|article|treeitem)$/.test(line.role);
}
