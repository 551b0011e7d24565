import { error } from "@sveltejs/kit";
import links from "../../../links.json";

export const prerender = true;
export const entries = () => Object.keys(links).map((page) => ({ path: page.slice(1) }));
export const load = ({ params }) => ({
  page: `/${params.path}`,
  links: links[`/${params.path}`] ?? error(404, "Not found"),
});
