/** Starts the project's server, and gives each test file a database equal to the fixtures. */
export default function mayfly(): { name: string };
