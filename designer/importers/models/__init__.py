"""An application's models: Mongoose, NestJS and Prisma."""
