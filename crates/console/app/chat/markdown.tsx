// Text on a screen can steer what the model writes. So HTML stays text, no image loads, not even one of
// ours, and a link shows where it leads.

import type { ComponentProps, ReactNode } from "react";
import { type Components, defaultComponents, Streamdown } from "streamdown/core";
import type { ProseProps } from "./prose";

function Link({ href = "", children }: ComponentProps<"a">): ReactNode {
  const url = URL.canParse(href, location.origin) && new URL(href, location.origin);
  if (!url || !["http:", "https:"].includes(url.protocol)) return children;
  const isPlain = url.origin === location.origin || children === href;
  return (
    <>
      <a href={url.href} title={url.href} target="_blank" rel="noreferrer">
        {children}
      </a>
      {!isPlain && <span className="text-soft"> ({url.host})</span>}
    </>
  );
}

function ImageName({ alt }: ComponentProps<"img">): ReactNode {
  return <span className="text-soft">[image{alt && `: ${alt}`}]</span>;
}

// Bare elements, which the style sheet dresses in the console's colours.
const bare = Object.fromEntries(["pre", ...Object.keys(defaultComponents)].map((tag) => [tag, tag]));
const components = { ...bare, a: Link, img: ImageName } as Components;
// The default plugins clean raw HTML and addresses, of which none gets past the components above.
const NO_PLUGINS: [] = [];

export default function Markdown({ text, isGrowing }: ProseProps): ReactNode {
  return (
    <Streamdown
      className="markdown space-y-3"
      components={components}
      rehypePlugins={NO_PLUGINS}
      parseIncompleteMarkdown={isGrowing}
    >
      {text}
    </Streamdown>
  );
}
